# HTTP clients, sockets and browsers that a server drives, and how they check certificates.
language: python

aliases:
  http.Client:
    - "{requests,httpx,niquests,treq}"
    - requests.{Session,session,api}
    - requests.sessions.Session
    - httpx.{,Async}Client
    - aiohttp.**.ClientSession
    - curl_cffi.requests
    - curl_cffi.**.{,Async}Session
    - requests_cache.CachedSession
    - cloudscraper.create_scraper
    - "?.**.{http,http_client,http_session,httpx_client,aiohttp_session}"
  urllib.request: [urllib2, six.moves.urllib.request]

meanings:
  keep: ["urllib.request.Request(0|url)", "{requests,httpx}.Request(1|url)", "tornado.httpclient.HTTPRequest(0|url)"]

sources:
  # What another server answers.
  - kind: stored
    families: [deserialization, code, command]
    api: ["http.Client.{get,post,request}.{content,text,json,read,raw}", urllib.**.urlopen]

guards:
  # An address that was looked up, and is none of the server's own network.
  - families: [ssrf]
    safe_if: falsy
    api: ["~.{is_private,is_loopback}(this)"]
  - families: [ssrf]
    api: [~.is_global(this)]
  # A name with a top-level domain, which rules out addresses, ports and `localhost`.
  - families: [ssrf]
    api: [validators.domain]

rules:
  - id: python.ssrf.http
    family: ssrf
    sinks:
      - http.Client.{get,post,put,patch,delete,head,options,ws_connect}(0|url)
      - http.Client.{request,stream}(1|url)
      - http.Client.send(0)
      - "{aiohttp,urllib3}.request(1|url)"
      - urllib.**.{urlopen,urlretrieve}(0|url)
      - urllib.request.build_opener.open
      - urllib3.**.{Pool,Proxy}Manager.{request,urlopen}(1|url)
      - http.client.HTTP{,S}Connection(0|host)
      - httplib2.Http.request(0|uri)
      - tornado.httpclient.{,Async}HTTPClient.fetch
      - api: [pycurl.Curl.setopt(1)]
        when: {0: '.*\.URL'}
      - playwright.**.goto(0|url)
      - selenium.webdriver.{Chrome,Firefox,Edge,Remote}.get
      - "{langchain,langchain_community}.document_loaders.**.{WebBase,RecursiveUrl}Loader(0|web_path|url)"
      - wget.download
    bad:
      - |
        import flask, requests
        requests.get(flask.request.args["url"])
    good:
      - |
        import flask, requests
        requests.get("https://example.org/users/" + flask.request.args["id"])

  - id: python.ssrf.socket
    family: ssrf
    status: shadow
    sinks:
      - socket.create_connection(0.0)
      - socket.socket.connect(0.0)
      - asyncio.open_connection(0|host)
      - "{ftplib,smtplib,telnetlib}.{FTP,SMTP,SMTP_SSL,Telnet}(0|host)"
    bad:
      - |
        import flask, socket
        socket.create_connection((flask.request.args["host"], 80))
    good:
      - |
        import flask, socket
        socket.create_connection(("example.org", int(flask.request.args["port"])))

  - id: python.tls.unverified
    family: tls
    sinks:
      - api: ["http.Client.{get,post,put,patch,delete,head,request}", "httpx.{,Async}Client", aiohttp.TCPConnector]
        when: {verify|ssl|verify_ssl: "false"}
        # Then it is a setting.
        unless: {verify|ssl|verify_ssl: "true"}
      - api: [http.Client.verify=]
        when: {0: "false"}
      - api: ["urllib3.**.{Pool,Proxy}Manager", ssl.wrap_socket]
        when: {cert_reqs: ".*CERT_NONE"}
      - api: [ssl.**.verify_mode=]
        when: {0: ".*CERT_NONE"}
      - ssl._create_unverified_context
    bad:
      - |
        import requests
        requests.get("https://example.org", verify=False)
    good:
      - |
        import requests
        requests.get("https://example.org", verify="ca.pem")
