# The other web frameworks and servers: JAX-RS, JSF, Struts, Vert.x, Netty, Undertow, Spark, Javalin, Micronaut,
# Play, Ratpack, JFinal, Wicket, Jenkins' Stapler and the JDK's own.
language: java

aliases:
  jaxrs.Route: ["{javax,jakarta}.ws.rs.{GET,POST,PUT,PATCH,DELETE}"]
  vertx.Context: [io.vertx.**.RoutingContext, "io.vertx.**.Route{,r}.**.{handler,blockingHandler}.$0"]
  vertx.Request: [io.vertx.**.HttpServerRequest, vertx.Context.request, io.vertx.**.requestHandler.$0]
  vertx.Response:
    - io.vertx.**.HttpServerResponse
    - vertx.{Context,Request}.response
    - vertx.Response.{putHeader,setStatusCode,setChunked}
  spark.Request: ["spark.{Spark,Service}.**.{get,post,put,patch,delete,before}.$0"]
  spark.Response: ["spark.{Spark,Service}.**.{get,post,put,patch,delete,before}.$1"]
  javalin.Context:
    - io.javalin.**.Context
    - io.javalin.**.{get,post,put,patch,delete,before}.$0
    - javalin.Context.{status,contentType}
  play.Request: [play.mvc.Http.Request, play.mvc.Http.RequestHeader, play.mvc.Controller.request]
  undertow.Exchange: [io.undertow.server.HttpServerExchange]
  jdk.Exchange: [com.sun.net.httpserver.HttpExchange, com.sun.net.httpserver.**.createContext.$0]

meanings:
  opaque:
    - "{javax,jakarta}.ws.rs.**.{Context,Suspended}"
    - io.dropwizard.auth.Auth
    - io.micronaut.security.**.Authentication
    - org.kohsuke.stapler.AncestorInPath

sources:
  - api:
      - jaxrs.Route.$*
      - "{javax,jakarta}.ws.rs.{Query,Path,Form,Header,Cookie,Matrix,Bean}Param"
      - "{javax,jakarta}.ws.rs.**.{UriInfo,getUriInfo}.{getQueryParameters,getPathParameters,getPath,getPathSegments}"
      - "{javax,jakarta}.ws.rs.**.{HttpHeaders,ContainerRequestContext}.{getHeaderString,getRequestHeader,getRequestHeaders,getHeaders,getCookies,getEntityStream}"
      - org.glassfish.jersey.media.multipart.FormDataParam
      - org.jboss.resteasy.reactive.Rest{Query,Path,Form,Header,Cookie}
      - "{javax,jakarta}.jws.WebMethod.$*"
      - "{javax,jakarta}.faces.**.{getRequestParameterMap,getRequestParameterValuesMap,getRequestHeaderMap,getRequestCookieMap,getRequestPathInfo}"
      - org.apache.struts.**.{Action,DispatchAction}.{execute,perform}.$1
      - "{com,org}.**.{xwork2,struts2}.ActionSupport.set*.$0"
      - org.apache.struts2.**.StrutsParameter.$0
      - "{com,org}.**.{xwork2,struts2}.ActionContext.**.getParameters"
      - vertx.Context.{pathParam,pathParams,queryParam,queryParams,body,getBody,getBodyAsString,getBodyAsJson,normalizedPath,normalisedPath,getCookie}
      - vertx.Request.{getParam,params,getHeader,headers,getFormAttribute,formAttributes,path,uri,query,body,getCookie}
      - vertx.Request.bodyHandler.$0
      - io.vertx.**.{FileUpload,HttpServerFileUpload}.{fileName,filename}
      - io.netty.handler.codec.http.{,Full}HttpRequest.{uri,getUri,headers,content}
      - io.netty.handler.codec.http.multipart.FileUpload.getFilename
      - undertow.Exchange.{getQueryParameters,getPathParameters,getQueryString,getRequestHeaders,getRequestPath,getRelativePath,getRequestURI,getRequestCookie,getInputStream}
      - spark.Request.{queryParams,queryParamsValues,queryParamOrDefault,queryMap,queryString,params,splat,body,bodyAsBytes,headers,cookie,cookies,pathInfo,uri}
      - javalin.Context.{queryParam,queryParams,queryParamMap,queryString,pathParam,formParam,formParams,body,bodyAsBytes,bodyAsClass,bodyInputStream,header,cookie,path,uploadedFile,uploadedFiles}
      - io.micronaut.http.annotation.{Get,Post,Put,Patch,Delete}.$*
      - play.Request.{getQueryString,queryString,body,header,getHeader,getHeaders,headers,cookie,getCookie,path,uri}
      - play.data.**.bindFromRequest
      - play.mvc.Controller.*.$*
      - ratpack.**.{Context,Request}.**.{getQueryParams,getPathTokens,getBody,getHeaders}
      - com.jfinal.core.Controller.{get,getPara,getParaValues,getParaMap,getRawData,getHeader,getCookie}
      - org.apache.wicket.**.{PageParameters,IRequestParameters,getRequestParameters,getQueryParameters}.{get,getParameterValue}
      - org.kohsuke.stapler.{QueryParameter,Header}
      - jdk.Exchange.{getRequestURI,getRequestHeaders,getRequestBody}
      - fi.iki.elonen.NanoHTTPD.**.{getParms,getParameters,getUri,getHeaders}
  # A job's settings, which users who are not administrators may edit.
  - kind: stored
    families: [command, code, sql, xss, deserialization]
    api:
      - org.kohsuke.stapler.{DataBoundConstructor,DataBoundSetter}.$*

rules:
  - id: java.xss.web
    family: xss
    sinks:
      - javalin.Context.html
      - hudson.util.FormValidation.{ok,warning,error}WithMarkup
      - org.kohsuke.stapler.HttpResponses.{html,literalHtml}
      - play.twirl.api.Html
      - play.twirl.api.Html{,Format}.{apply,raw}
      - com.jfinal.core.Controller.renderHtml
      - "{javax,jakarta}.faces.**.{ResponseWriter,getResponseWriter}.write"
      - com.google.gwt.**.{setHTML,setInnerHTML,fromTrustedString,appendHtmlConstant}
      - api:
          - vertx.Response.{end,write,send}
          - undertow.Exchange.getResponseSender.send
          - jdk.Exchange.getResponseBody.write
          - javalin.Context.result
          - spark.Response.body
          - play.mvc.{Controller,Results}.{ok,badRequest,notFound}
          - "{javax,jakarta}.ws.rs.core.Response.**.{ok,entity}"
        with:
          - api: ["~.{putHeader,put,add,set,type,contentType,as,ok}"]
            when: {last: ".*text.html.*"}
      - api: ["{javax,jakarta}.ws.rs.{GET,POST,PUT}.<text>.$return"]
        nearby: file
        with:
          - api: ["{javax,jakarta}.ws.rs.Produces"]
            when: {0: ".*text.html.*"}
    bad:
      - |
        class A { void f(io.javalin.http.Context c) { c.html("<b>" + c.queryParam("name")); } }
    good:
      - |
        class A { void f(io.javalin.http.Context c) { c.result(c.queryParam("name")); } }

  - id: java.redirect.web
    family: redirect
    sinks:
      - "{javax,jakarta}.ws.rs.core.Response.**.{seeOther,temporaryRedirect,location}"
      - "{javax,jakarta}.faces.**.redirect"
      - "{vertx,javalin}.Context.redirect"
      - spark.Response.redirect
      - play.mvc.{Controller,Results}.{redirect,seeOther,found,temporaryRedirect,movedPermanently}
      - io.micronaut.http.HttpResponse.{redirect,seeOther,temporaryRedirect,permanentRedirect}
      - com.jfinal.core.Controller.redirect
      - org.apache.wicket.**.{RedirectToUrlException,RedirectPage}
      - org.kohsuke.stapler.HttpRedirect
      - org.kohsuke.stapler.HttpResponses.redirectTo(last)
      - api:
          - vertx.Response.putHeader(1)
          - "{jdk,undertow}.Exchange.getResponseHeaders.{add,set,put}(1)"
          - "{javax,jakarta}.ws.rs.core.Response.**.header(1)"
          - org.springframework.http.{HttpHeaders,ResponseEntity}.**.{add,set,header}(1)
        when: {0: '(.*\.)?location'}
    bad:
      - |
        import spark.Spark;
        class A { void f() { Spark.get("/", (in, out) -> { out.redirect(in.queryParams("to")); return ""; }); } }
    good:
      - |
        import spark.Spark;
        class A { void f() { Spark.get("/", (in, out) -> { out.redirect("/home"); return ""; }); } }
