# Templates, embedded interpreters, and parsers that can be made to do more than parse.
language: go

rules:
  - id: go.xss.template
    family: xss
    sinks:
      - html.template.{HTML,HTMLAttr,JS,JSStr}
      - templ.Raw
      - gomponents.{Raw,Rawf}(0..)
      - pongo2.AsSafeValue
      - raymond.SafeString
    bad:
      - |
        import ("html/template"; "net/http")
        func title(r *http.Request) template.HTML { return template.HTML(r.FormValue("title")) }
    good:
      - |
        import ("html/template"; "net/http")
        func title(r *http.Request) template.HTML { return template.HTML(template.HTMLEscapeString(r.FormValue("title"))) }

  - id: go.code.template
    family: code
    cwe: 1336
    sinks:
      - "{html,text}.template.**.Parse"
      - "{pongo2,gonja}.**.From{String,Bytes}"
      - raymond.{Parse,MustParse,Render}
      - plush.Render
    bad:
      - |
        import ("net/http"; "text/template")
        func page(r *http.Request) { template.New("p").Parse("Hello " + r.FormValue("name")) }
    good:
      - |
        import ("net/http"; "text/template")
        func page(r *http.Request) { t, _ := template.New("p").Parse("Hello {{.}}"); t.Execute(nil, r.FormValue("name")) }

  - id: go.code.interpreter
    family: code
    sinks:
      - goja.**.RunString
      - goja.**.RunScript(1)
      - otto.**.{Run,Eval}
      - gopher-lua.**.{DoString,LoadString}
      - yaegi.interp.**.Eval
      - tengo.NewScript
      - v8go.**.RunScript
      - plugin.Open
    bad:
      - |
        import ("net/http"; "github.com/dop251/goja")
        func run(r *http.Request) { goja.New().RunString(r.FormValue("code")) }
    good:
      - |
        import ("net/http"; "github.com/dop251/goja")
        func run(r *http.Request) { vm := goja.New(); vm.Set("x", r.FormValue("x")); vm.RunString("x.length") }

  - id: go.xxe.libxml2
    family: xxe
    sinks:
      - api: ["libxml2.**.{Parse,ParseString,ParseReader}"]
        with:
          - api: ["libxml2.**.{New,Parse,ParseString,ParseReader}"]
            when: {0..: ".*XMLParseNoEnt"}
    bad:
      - |
        import ("net/http"; "github.com/lestrrat-go/libxml2/parser")
        func read(r *http.Request) { parser.New(parser.XMLParseNoEnt).ParseReader(r.Body) }
    good:
      - |
        import ("net/http"; "github.com/lestrrat-go/libxml2/parser")
        func read(r *http.Request) { parser.New().ParseReader(r.Body) }

  - id: go.deserialization.gob
    family: deserialization
    status: shadow
    severity: low
    message: Untrusted input is decoded by `gob`, which is not hardened against hostile input.
    sinks:
      - encoding.gob.NewDecoder
    bad:
      - |
        import ("encoding/gob"; "net/http")
        func read(r *http.Request) { gob.NewDecoder(r.Body) }
    good:
      - |
        import ("encoding/json"; "net/http")
        func read(r *http.Request) { json.NewDecoder(r.Body) }
