# Servlets, portlets and WebSocket endpoints, under both `javax` and `jakarta`.
language: java

aliases:
  servlet.Request:
    - "{javax,jakarta}.servlet.**.{,Http}ServletRequest{,Wrapper}"
    - "{javax,jakarta}.portlet.{Portlet,Action,Render,Resource}Request"
    - "{javax,jakarta}.servlet.**.{PageContext,pageContext}.getRequest"
    - org.springframework.web.**.{MultipartHttpServletRequest,WebRequest,NativeWebRequest,ServletWebRequest}
    - org.springframework.web.**.ServletRequestAttributes.getRequest
    - org.kohsuke.stapler.StaplerRequest{,2}
    - org.kohsuke.stapler.Stapler.getCurrentRequest{,2}
    - org.apache.struts2.ServletActionContext.getRequest
    - org.apache.sling.api.SlingHttpServletRequest
    - org.eclipse.jetty.server.Request
  servlet.Response:
    - "{javax,jakarta}.servlet.**.{,Http}ServletResponse{,Wrapper}"
    - "{javax,jakarta}.portlet.{Mime,Action,Render,Resource}Response"
    - org.springframework.web.**.ServletRequestAttributes.getResponse
    - org.kohsuke.stapler.StaplerResponse{,2}
    - org.apache.struts2.ServletActionContext.getResponse
    - org.apache.sling.api.SlingHttpServletResponse
  servlet.Writer:
    - servlet.Response.getWriter
    - ~.get{,Http,Servlet,HttpServlet}Response.getWriter
    - servlet.Writer.{append,printf,format}
    - "{javax,jakarta}.servlet.jsp.JspWriter"
    - "{javax,jakarta}.servlet.jsp.**.getOut"
  servlet.Session:
    - "{javax,jakarta}.servlet.http.HttpSession"
    - servlet.Request.getSession
  servlet.Cookie: ["{javax,jakarta}.servlet.http.Cookie"]
  servlet.Context: ["{javax,jakarta}.servlet.ServletContext", ~.getServletContext]

meanings:
  opaque:
    - servlet.{Request,Response,Session,Context}
    - servlet.Request.{getAttribute,getContextPath}
    - "{javax,jakarta}.websocket.{Session,EndpointConfig}"
    - java.security.Principal
    - java.io.{Writer,OutputStream}
    - java.util.Locale
  join_path:
    - servlet.Context.getRealPath(this, 0)

sources:
  - api:
      - servlet.Request.{getParameter,getParameterValues,getParameterMap,getParameterNames,getQueryString,getPathInfo}
      - servlet.Request.{getHeader,getHeaders,getHeaderNames,getCookies,getInputStream,getReader}
      - servlet.Request.{getPart,getParts,getFile,getFiles,getFileMap,getFileItem,getSubmittedForm,getRestOfPath}
      # Many frameworks wrap the request, and keep its methods.
      - ~.{*Request,request}.{getParameter,getParameterValues,getParameterMap,getPathInfo}
      - ~.get{,Http,Servlet,HttpServlet}Request.{getHeader,getQueryString,getCookies}
      - "{javax,jakarta}.servlet.http.Part.{getSubmittedFileName,getHeader,getInputStream}"
      - org.apache.commons.fileupload{,2}.**.{FileItem,FileItemStream,DiskFileItem}.{getName,getString,getInputStream,openStream}
  # These name the server's own address.
  - except: [redirect, ssrf]
    api:
      - servlet.Request.{getRequestURI,getRequestURL}
  - kind: message
    api:
      - "{javax,jakarta}.websocket.OnMessage.$*"
      - "{javax,jakarta}.websocket.server.PathParam"
      - "{javax,jakarta}.websocket.MessageHandler.*.onMessage.$0"

rules:
  - id: java.xss.servlet
    family: xss
    sinks:
      - api:
          - servlet.Writer.{print,println,write,append}
          - servlet.Writer.{printf,format}(0..)
          - servlet.Response.getOutputStream.{print,println}
          - "{javax,jakarta}.servlet.ServletOutputStream.{print,println}"
        with: [servlet.Response.getWriter, servlet.Response.getOutputStream]
        without: &not-a-page
          - api: ["servlet.Response.{setContentType,setHeader,addHeader}"]
            when: {last: ".*(json|text.plain|octet.stream|csv|event.stream|attachment).*"}
      # A function that is handed the writer leaves the content type to another.
      - api: ["servlet.Writer.{print,println,write,append}", "servlet.Writer.{printf,format}(0..)"]
        without: *not-a-page
        nearby: file
      - api: [servlet.Response.getOutputStream.write]
        with:
          - api: [servlet.Response.setContentType]
            when: {0: ".*text.html.*"}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.servlet.ServletResponse out) {
          out.getWriter().println("<b>" + in.getParameter("name")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.servlet.ServletResponse out) {
          out.getWriter().println("<b>" + org.owasp.encoder.Encode.forHtml(in.getParameter("name"))); } }

  - id: java.redirect.servlet
    family: redirect
    sinks:
      - servlet.Response.{sendRedirect,sendRedirect2}(last)
      - ~.*Response.sendRedirect
      - api: ["servlet.Response.{setHeader,addHeader}(1)"]
        when: {0: '(.*\.)?location'}
    bad:
      - |
        import javax.servlet.http.*;
        class A { void f(HttpServletRequest in, HttpServletResponse out) { out.sendRedirect(in.getParameter("to")); } }
    good:
      - |
        import javax.servlet.http.*;
        class A { void f(HttpServletRequest in, HttpServletResponse out) { out.sendRedirect("/items/" + in.getParameter("id")); } }

  - id: java.path.dispatch
    family: path
    message: Untrusted input chooses a resource of the application, which may be a private one.
    sinks:
      - servlet.{Request,Context}.getRequestDispatcher
      - servlet.Context.getResourceAsStream
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { in.getRequestDispatcher(in.getParameter("page")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) { in.getRequestDispatcher("/home.jsp"); } }

  - id: java.trust.session
    family: trust
    sinks:
      - servlet.Session.{setAttribute,putValue}(0|1)
    bad:
      - |
        class A { void f(javax.servlet.http.HttpServletRequest in) { in.getSession().setAttribute("role", in.getParameter("role")); } }
    good:
      - |
        class A { void f(javax.servlet.http.HttpServletRequest in) { in.getSession().setAttribute("role", "guest"); } }

  - id: java.cookie.insecure
    family: cookie
    sinks:
      - api:
          - servlet.Cookie.setSecure
          - org.springframework.**.ResponseCookie.**.secure
          - org.springframework.**.{setCookieSecure,setUseSecureCookie}
          - io.{vertx,netty,undertow}.**.*Cookie.**.setSecure
        when: {0: "false"}
        unless: {0: "true|.*isSecure"}
    bad:
      - |
        class A { void f(javax.servlet.http.Cookie cookie) { cookie.setSecure(false); } }
    good:
      - |
        class A { void f(javax.servlet.http.Cookie cookie) { cookie.setSecure(true); } }

  - id: java.cookie.default
    family: cookie
    status: shadow
    sinks:
      - api: [servlet.Cookie]
        with: [servlet.Response.addCookie]
        without: [servlet.Cookie.setSecure]
    bad:
      - |
        import javax.servlet.http.*;
        class A { void f(HttpServletResponse out, String id) { out.addCookie(new Cookie("sid", id)); } }
    good:
      - |
        import javax.servlet.http.*;
        class A { void f(HttpServletResponse out, String id) { Cookie c = new Cookie("sid", id); c.setSecure(true); out.addCookie(c); } }
