# HTTP clients, headless browsers and proxies, and how they check certificates.
language: javascript

aliases:
  axios: ["axios.{create,AxiosInstance}", nestjs.axios.HttpService]
  got: ["got.{extend,got,stream}", "{ky,phin}"]
  https: ["follow-redirects.{http,https}"]
  request: ["request-promise{,-native,-any}", "{postman-request,requestretry,simple-get}", request.defaults]
  fetch:
    - "{node-fetch,cross-fetch,isomorphic-fetch,isomorphic-unfetch,make-fetch-happen,$fetch}"
    - "{undici,cross-fetch,ofetch}.{fetch,ofetch}"

sanitisers:
  - families: [ssrf, redirect]
    api: ["URL.{pathname,search,hash}="]
  - families: [ssrf, redirect, xss, path, ldap]
    api: [encodeURIComponent, "{querystring,qs,query-string}.{escape,stringify,encode}"]
  - families: [xss]
    api: ["{encodeURI,encodeurl,escape,btoa}"]

rules:
  - id: javascript.ssrf.client
    family: ssrf
    sinks:
      - "{fetch,axios,got,request}(0.<text>|0.url|0.uri|0.href|0.baseURL)"
      - "{axios,got,request,superagent,needle,undici}.{get,post,put,patch,delete,del,head,request}(0.<text>|0.url|0.uri|0.href)"
      - needle(1)
      - "{http,https}.{get,request}(0.<text>|0.host|0.hostname)"
      - "{net,tls}.{connect,createConnection}(0.host|1.<text>)"
      - "{download,ws}(0.<text>)"
      - jsdom.JSDOM.fromURL
      - http-proxy.**.{web,ws}(last.target)
    bad: ["exports.get = (req) => require('axios').get(req.query.url);"]
    good: ["exports.get = (req) => require('axios').get(`https://api.example/items/${req.query.id}`);"]
  - id: javascript.ssrf.browser
    family: ssrf
    sinks:
      - "{puppeteer,puppeteer-core,playwright,playwright-core,nightmare}.**.goto"
      - ?.**.{page,newPage}.goto
      - ~.Page.navigate(0.url)
      - "{phantom,node-phantom}.**.open"
      - selenium-webdriver.**.build.get
    bad: ["exports.shot = (req, page) => page.goto(req.query.url);"]
    good: ["exports.shot = (req, page) => page.goto('https://example.org/' + req.query.page);"]
  - id: javascript.tls.unverified
    family: tls
    sinks:
      - api:
          - "{https,tls,undici,ws}.{Agent,request,get,connect,TLSSocket,WebSocket}"
          - "{request,got,needle,ws}"
          - "{request,got,needle}.{get,post,put,defaults}"
        when: {0.rejectUnauthorized|last.rejectUnauthorized|0.strictSSL|0.connect.rejectUnauthorized: "false"}
        unless: {0.rejectUnauthorized|last.rejectUnauthorized|0.strictSSL: "true"}
      - api: [process.env.NODE_TLS_REJECT_UNAUTHORIZED=]
        when: {"0": "0"}
    bad: ["new (require('https').Agent)({ rejectUnauthorized: false });"]
    good: ["new (require('https').Agent)({ keepAlive: true });"]
