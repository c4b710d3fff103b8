# Gin, Echo, Fiber, fasthttp, Hertz, Beego, Iris, Buffalo, Revel, Macaron and GoFrame.
language: go

aliases:
  fiber.Ctx: ["fiber.Ctx.{Status,Type}"]
  echo.Context: [echo.DefaultContext]
  beego.Controller: [beego.server.web.Controller]
  beego.Context: [beego.Controller.Ctx, beego.**.context.Context]
  iris.Context: [iris.context.Context]
  fasthttp.RequestCtx: ["fiber.Ctx.{Context,RequestCtx}"]
  # Hertz copies Gin's interface.
  gin.Context: [hertz.pkg.app.RequestContext, gin.Context.Copy]

sources:
  - api:
      - gin.Context.{Param,Params,Query,DefaultQuery,GetQuery*,QueryArray,QueryMap,PostForm*,DefaultPostForm,GetPostForm*}
      - gin.Context.{FormValue,FormFile,MultipartForm,Cookie,GetRawData,Body}
      - gin.Context.{Bind*,ShouldBind*,MustBindWith}(0)
      - echo.Context.{Param,ParamValues,PathParam,QueryParam*,QueryString,FormValue,FormParams,FormFile,MultipartForm,Cookie,Cookies}
      - echo.Context.Bind(0)
      - echo.**.Bind{Body,QueryParams,PathParams,Headers}(1)
      - fiber.Ctx.{Params,AllParams,Query,Queries,FormValue,FormFile,MultipartForm,Body,BodyRaw,Cookies,Get,GetReqHeaders,Path}
      - fiber.Ctx.{Body,Query,Params,ReqHeader,Cookie}Parser(0)
      - fiber.Ctx.Bind.*(0)
      - fasthttp.RequestCtx.{QueryArgs,PostArgs,PostBody,FormValue,FormFile,MultipartForm,Path,UserValue,Referer,UserAgent}
      - fasthttp.RequestCtx.Request.{Body,Header}
      - beego.Controller.{GetString,GetStrings,GetFile,GetFiles,Input}
      - beego.Controller.{ParseForm,Bind*}(0)
      - beego.Context.Input.{Param,Params,Query,Header,Cookie,RequestBody,Refer,Referer,UserAgent,URL}
      - beego.Context.GetCookie
      - beego.Context.Input.Bind(0)
      - iris.Context.{Params,URLParam,URLParamDefault,URLParamTrim,URLParams,FormValue*,PostValue,PostValues,FormFile,GetHeader,GetCookie,GetBody}
      - iris.Context.Read{JSON,XML,YAML,Form,Query,Body,Params}(0)
      - buffalo.Context.{Param,Params,File}
      - buffalo.Context.Bind(0)
      - revel.Controller.Params
      - macaron.Context.{Params,AllParams,Query,QueryTrim,QueryStrings,GetCookie,GetFile}
      - gf.net.ghttp.Request.{Get,GetQuery*,GetForm*,GetRouter,GetBody*,GetHeader,GetMap,GetJson,GetUploadFile*}
      - gf.net.ghttp.Request.Parse*(0)
      - flamego.Context.{Param,Params,Query,QueryTrim,QueryStrings,Cookie}
  # These binders fill a handler's own parameter.
  - api:
      - huma.{Register,Get,Post,Put,Patch,Delete}.$1
      - tonic.Handler.$1
      - fuego.Context*.{Body,PathParam,QueryParam}

rules:
  - id: go.xss.frameworks
    family: xss
    sinks:
      - echo.Context.{HTML,HTMLBlob}(1)
      - api: [gin.Context.Data(2), echo.Context.Blob(2)]
        when: {1: ".*html.*"}
      - api: ["fiber.Ctx.{Send,SendString,Write,WriteString,Writef}(0..)", "fasthttp.RequestCtx.{Write,WriteString,SetBody,SetBodyString}"]
        with:
          - api: ["fiber.Ctx.{Type,Set}", fasthttp.RequestCtx.SetContentType]
            when: {0..: ".*html.*"}
      - beego.Context.WriteString
      - beego.Context.Output.Body
      - iris.Context.HTML(0..)
      - revel.Controller.RenderHTML
      - gf.net.ghttp.Request.Response.{Write,Writef,Writeln,WriteExit}(0..)
    bad:
      - |
        import "github.com/labstack/echo/v4"
        func hello(c echo.Context) error { return c.HTML(200, "<p>"+c.QueryParam("name")) }
    good:
      - |
        import "github.com/labstack/echo/v4"
        func hello(c echo.Context) error { return c.String(200, c.QueryParam("name")) }

  - id: go.redirect.frameworks
    family: redirect
    sinks:
      - "{gin,echo,buffalo,beego}.Context.Redirect(1)"
      - "{fiber,fasthttp,beego,iris,revel,macaron,flamego}.{Ctx,RequestCtx,Controller}.Redirect(0)"
      - "{iris,macaron,flamego}.Context.Redirect(0)"
      - fiber.Ctx.Redirect.To
      - gf.net.ghttp.Request.Response.RedirectTo
      - api: [gin.Context.Header(1), fiber.Ctx.Set(1)]
        when: {0: location}
    bad:
      - |
        import "github.com/gin-gonic/gin"
        func back(c *gin.Context) { c.Redirect(302, c.Query("next")) }
    good:
      - |
        import "github.com/gin-gonic/gin"
        func back(c *gin.Context) { c.Redirect(302, "/search?q="+c.Query("q")) }

  - id: go.path.frameworks
    family: path
    sinks:
      - net.http.ServeFile(2)
      - gin.Context.{File,FileAttachment}
      - gin.Context.SaveUploadedFile(1)
      - echo.Context.{File,Attachment,Inline}
      - fiber.Ctx.{SendFile,Download}
      - fiber.Ctx.SaveFile(1)
      - fasthttp.{ServeFile,SaveMultipartFile}(1)
      - fasthttp.RequestCtx.SendFile
      - beego.Context.Output.Download
      - beego.Controller.SaveToFile(1)
      - "{iris,macaron}.Context.{SendFile,ServeFile}"
      - revel.Controller.RenderFileName
      - gf.net.ghttp.Request.Response.ServeFile{,Download}
    bad:
      - |
        import "github.com/gin-gonic/gin"
        func get(c *gin.Context) { c.File("uploads/" + c.Query("name")) }
    good:
      - |
        import ("path/filepath"; "github.com/gin-gonic/gin")
        func get(c *gin.Context) { c.File("uploads/" + filepath.Base(c.Query("name"))) }
