# HTTP and other network clients, and how they check certificates.
language: go

meanings:
  # Of an address that is put together, only the host says where it goes.
  keep:
    - net.url.URL(Host)

rules:
  - id: go.ssrf.http
    family: ssrf
    sinks:
      - net.http.{Get,Head,Post,PostForm}
      - net.http.DefaultClient.{Get,Head,Post,PostForm}
      - api:
          - net.http.Client.{Get,Head,Post,PostForm}
          - net.http.NewRequest(1)
          - net.http.NewRequestWithContext(2)
        # A client that dials for itself, or sorts addresses, decides there which ones it may reach.
        without: [net.Dialer.DialContext, "net.**.{IsPrivate,IsLoopback}"]
        nearby: file
      - go-retryablehttp.NewRequest(1)
      - go-retryablehttp.NewRequestWithContext(2)
      - net.http.httputil.NewSingleHostReverseProxy
      - go-retryablehttp.**.{Get,Head,Post}
      - "{resty,req}.**.{R,NewRequest,Request}.**.{Get,Head,Post,Put,Patch,Delete}"
      - resty.**.{SetBaseURL,SetHostURL}
      - "{grequests,gorequest,goreq}.**.{Get,Post,Put,Delete}"
      - fasthttp.{Get,GetTimeout,Post}(1)
      - fasthttp.**.SetRequestURI
      - fiber.{Get,Post}
      - fiber.middleware.proxy.Do(1)
      - beego.**.httplib.{Get,Post,Put,Delete,Head}
      - colly.**.Visit
      - chromedp.Navigate
      - goquery.NewDocument
      - gofeed.**.ParseURL
      - ~.websocket.**.{Dialer,DefaultDialer}.Dial
      - go-git.CloneOptions(URL)
    bad:
      - |
        import "net/http"
        func fetch(r *http.Request) { http.Get(r.FormValue("url")) }
    good:
      - |
        import "net/http"
        func fetch(r *http.Request) { http.Get("https://api.example.org/users/" + r.FormValue("id")) }

  - id: go.ssrf.socket
    family: ssrf
    status: shadow
    sinks:
      - net.{Dial,DialTimeout}(1)
      - crypto.tls.Dial(1)
    bad:
      - |
        import ("net"; "net/http")
        func probe(r *http.Request) { net.Dial("tcp", r.FormValue("address")) }
    good:
      - |
        import "net"
        func probe() { net.Dial("tcp", "localhost:5432") }

  - id: go.tls.unverified
    family: tls
    sinks:
      - api: [crypto.tls.Config]
        when: {InsecureSkipVerify: "true"}
        # It is a setting, or the program checks certificates itself.
        unless: {InsecureSkipVerify: 'false|bool|.*\..*', VerifyPeerCertificate|VerifyConnection: '.*\..*|returns .*'}
      - x.crypto.ssh.InsecureIgnoreHostKey
    bad:
      - |
        import "crypto/tls"
        var config = &tls.Config{InsecureSkipVerify: true}
    good:
      - |
        import "crypto/tls"
        var config = &tls.Config{ServerName: "example.org"}
