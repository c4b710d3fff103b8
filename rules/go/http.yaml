# net/http as a server, with the routers, sessions and sockets that are built on it.
language: go

aliases:
  net.http.Request:
    - gin.Context.Request
    - echo.Context.Request
    - beego.**.Request
    - go-restful.Request.Request
    - "{iris,buffalo}.**.Context.Request"
    - macaron.Context.{Req,Request}
    - macaron.Context.Req.Request
    - gf.net.ghttp.Request
    - net.http.Request.{WithContext,Clone}
  net.http.ResponseWriter:
    - gin.Context.Writer
    - gin.ResponseWriter
    - echo.Context.Response
    - echo.Context.Response.Writer
    - beego.**.ResponseWriter
    - go-restful.Response
    - macaron.Context.Resp
    - "{iris,buffalo}.**.Context.{ResponseWriter,Response}"
  net.url.URL: [net.http.Request.URL]

sources:
  - api:
      - net.http.Request.{Form,PostForm,MultipartForm,Body,FormValue,PostFormValue,FormFile,MultipartReader,PathValue}
      - net.http.Request.{Cookie,Cookies,BasicAuth,Referer,UserAgent}
      - net.http.Request.URL.{Query,RawQuery,Fragment}
      - net.http.Request.URL.{Path,RawPath}
      - mux.Vars
      - chi.{URLParam,URLParamFromCtx}
      - httprouter.{Params,ParamsFromContext}
      - httptreemux.ContextParams
      - pat.Param
      - mime.multipart.{FileHeader,Part,Form}
      - go-restful.Request.{PathParameter,PathParameters,QueryParameter,QueryParameters,BodyParameter,HeaderParameter}
      - go-restful.Request.ReadEntity(0)
      - "{render,binding}.{Bind,Decode,DecodeJSON}(1)"
      - go-zero.rest.httpx.Parse*(1)
  # Nobody can make a victim's browser send a header of their choice.
  - except: [redirect]
    api:
      - net.http.Request.{Header,Trailer}
      - gin.Context.GetHeader
  # A browser sends these encoded, and for this very site.
  - except: [redirect, xss, ssrf]
    api:
      - net.http.Request.{RequestURI,Host,URL}
      - net.http.Request.URL.{String,RequestURI,EscapedPath}
  - kind: message
    api:
      - ~.websocket.**.{ReadMessage,NextReader}
      - ~.websocket.**.ReadJSON(0)
      - ~.websocket.**.Receive(1)
      - ~.websocket.wsjson.Read(2)
      - melody.**.HandleMessage.$1

meanings:
  fill:
    - "{schema,form}.*.Decode(0, 1)"

sanitisers:
  - families: [xss]
    api:
      - html.EscapeString
      - "{html,text}.template.{HTMLEscapeString,HTMLEscaper,JSEscapeString,JSEscaper}"
      - x.net.html.EscapeString
      - bluemonday.**.Sanitize*
      - templ.EscapeString
      - ~.{json,xml,jsoniter,protojson,sonic}.Marshal*
      - encoding.base64.*.EncodeToString
  - api:
      - net.url.{QueryEscape,PathEscape}
      - net.url.**.Encode
      - slug.Make

rules:
  - id: go.xss.response
    family: xss
    sinks:
      - api: ["net.http.ResponseWriter.{Write,WriteString}"]
        without:
          - api: ["~.{Header,Headers}.{Set,Add}", gin.Context.Header]
            when: {0: content-type}
            unless: {1: ".*(html|svg).*"}
        nearby: before
    bad:
      - |
        import ("fmt"; "net/http")
        func hello(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<p>%s</p>", r.FormValue("name")) }
    good:
      - |
        import ("fmt"; "html"; "net/http")
        func hello(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, html.EscapeString(r.FormValue("name"))) }

  - id: go.redirect.http
    family: redirect
    sinks:
      - net.http.Redirect(2)
      - api: ["net.http.ResponseWriter.Header.{Set,Add}(1)"]
        when: {0: location|hx-redirect}
    bad:
      - |
        import "net/http"
        func back(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("next"), 302) }
    good:
      - |
        import "net/http"
        func back(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/items/"+r.FormValue("id"), 302) }

  - id: go.cookie.insecure
    family: cookie
    sinks:
      - api: ["net.http.Cookie", "fiber.Cookie"]
        when: {Secure: "false|absent", Name: ".*(sess|token|auth|jwt|remember).*", Value: ".+"}
        unless: {MaxAge: "-1", Value: "|absent"}
        without: [~.Secure=, ~.AddCookie, ~.SetCookies, resty.**.SetCookie]
      - api: [gin.Context.SetCookie]
        when: {5: "false", 0: ".*(sess|token|auth|jwt|remember).*"}
        unless: {2: "-1"}
      - api: [sessions.Options]
        when: {Secure: "false"}
    bad:
      - |
        import "net/http"
        func login(w http.ResponseWriter) { http.SetCookie(w, &http.Cookie{Name: "session", Value: "x"}) }
    good:
      - |
        import "net/http"
        func login(w http.ResponseWriter) { http.SetCookie(w, &http.Cookie{Name: "session", Value: "x", Secure: true}) }

  - id: go.trust.session
    family: trust
    status: shadow
    sinks:
      - sessions.**.Values.[]=(0)
      - sessions.{Default,Session}.Set(0)
    bad:
      - |
        import ("github.com/gin-contrib/sessions"; "github.com/gin-gonic/gin")
        func keep(c *gin.Context) { sessions.Default(c).Set(c.Query("key"), true) }
    good:
      - |
        import ("github.com/gin-contrib/sessions"; "github.com/gin-gonic/gin")
        func keep(c *gin.Context) { sessions.Default(c).Set("seen", true) }
