# The other web frameworks: Tornado, aiohttp, Sanic, Bottle, Pyramid, Falcon, CherryPy, Twisted, web.py, Odoo and
# Frappe, and the interfaces below them: WSGI, ASGI, CGI, http.server and serverless functions.
language: python

aliases:
  tornado.web.RequestHandler:
    - tornado.websocket.WebSocketHandler
    - "{jupyter_server,notebook}.base.handlers.{API,Jupyter,IPython,Authenticated}Handler"
    - jupyterhub.**.{Base,API}Handler
  sanic.Sanic: [sanic.Blueprint]
  bottle: [bottle.Bottle]
  http.server.BaseHTTPRequestHandler: ["{BaseHTTPServer,SimpleHTTPServer}.*RequestHandler", "http.server.{Simple,CGI}HTTPRequestHandler"]
  aiohttp.web: ["aiohttp.web_{request,response,exceptions,fileresponse}"]
  wsgi.environ: ["?.environ", web.Request.environ]
  asgi.scope: ["?.scope", web.Request.scope]
  web.Request:
    - tornado.web.RequestHandler.request
    - tornado.httputil.HTTPServerRequest
    - aiohttp.web.{Request,BaseRequest}
    - aiohttp.web.View.request
    - aiohttp.web.**.{get,post,put,patch,delete,route,add_get,add_post,add_put,add_delete,add_route}.$0
    - "{sanic,pyramid,falcon,webob}.**.Request"
    - sanic.Sanic.{route,get,post,put,patch,delete,add_route,websocket}.$0
    - "{bottle,cherrypy,frappe}.request"
    - odoo.http.request
    - odoo.http.request.httprequest
    - azure.functions.HttpRequest
    - functions_framework.http.$0
    - chalice.Chalice.current_request

meanings:
  exit: [bottle.abort, frappe.throw]
  opaque:
    - sanic.Sanic.{route,get,post,put,patch,delete,add_route,websocket}.$0
    - "{aiohttp,starlette,klein}.**.route.$0"

sources:
  - typed_by: ["<NAME:int>", "<NAME:float>", "<NAME:uuid>", "<NAME:slug>"]
    api:
      - sanic.Sanic.{get,post,put,patch,delete,add_route}.$*
      - bottle.{get,post,put,patch,delete}.$*
  # A piece of the path is put back into a path.
  - except: [redirect]
    api: ["tornado.web.RequestHandler.{get,post,put,patch,delete}.$*"]
  - api:
      - tornado.web.RequestHandler.get_{,query_,body_}argument{,s}
      - tornado.web.RequestHandler.{get_cookie,path_args,path_kwargs,get_json_body}
      - cherrypy.expose.$*
      - frappe.whitelist.$*
      - frappe.**.form_dict
      - web.{input,data,cookies}
      - cgi.FieldStorage
      - http.server.BaseHTTPRequestHandler.{path,headers,rfile,requestline}
      - wsgi.environ.{QUERY_STRING,PATH_INFO,REQUEST_URI,RAW_URI,CONTENT_TYPE,HTTP_*}
      - wsgi.environ.wsgi.input
      - asgi.scope.{path,raw_path,query_string,headers,url_route,path_params}
      - "?.event.{queryStringParameters,multiValueQueryStringParameters,pathParameters,rawQueryString}"
      - xmlrpc.server.SimpleXMLRPCServer.register_function.$*
  - api: ["{wsgi,asgi}.{environ,scope}.get"]
    when: {0: "QUERY_STRING|PATH_INFO|REQUEST_URI|RAW_URI|HTTP_.*|(raw_)?path|headers"}

sanitisers:
  - families: [xss]
    api: ["tornado.escape.{xhtml_escape,url_escape,json_encode}", tornado.web.RequestHandler.render_string, "bottle.{template,html_escape,static_file}", frappe.utils.escape_html]
  - families: [redirect, xss]
    api: [tornado.web.RequestHandler.reverse_url, "web.Request.{route,resource,static}_{url,path}", ~.url_for]
  - families: [sql]
    api: [frappe.db.escape, "frappe.utils.{cint,flt}"]

rules:
  - id: python.xss.response
    family: xss
    sinks:
      - api: ["tornado.web.RequestHandler.{write,finish}(0.<text>)"]
        without:
          - api: [~.set_header]
            when: {0: content-type}
            unless: {1: ".*html.*"}
      - api: ["aiohttp.web.Response(text|body)", "sanic.**.HTTPResponse(0|body)"]
        when: {content_type: ".*html.*"}
      - sanic.**.html(0|body)
      - api: ["{pyramid,webob}.**.Response(0|body|text)", "bottle.HTTPResponse(0|body)"]
        when: {content_type: "absent|.*html.*"}
      - bottle.{get,post,put,delete}.$return(0.<text>)
      - cherrypy.expose.$return(0.<text>)
      - api: [http.server.BaseHTTPRequestHandler.wfile.write]
        with:
          - api: [~.send_header]
            when: {1: ".*html.*"}
      - api: ["?.{resp,response}.{text,body}="]
        with:
          - api: [~.content_type=]
            when: {0: ".*html.*"}
    bad:
      - |
        import tornado.web
        class Greeter(tornado.web.RequestHandler):
            def get(self):
                self.write("Hello " + self.get_argument("name"))
    good:
      - |
        import tornado.web
        class Greeter(tornado.web.RequestHandler):
            def get(self):
                self.write({"name": self.get_argument("name")})

  - id: python.redirect.response
    family: redirect
    sinks:
      - tornado.web.RequestHandler.redirect(0|url)
      - "{aiohttp,pyramid,webob,falcon}.**.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}(0|location)"
      - "{sanic,bottle,web}.**.{redirect,seeother}(0|to|url)"
      - cherrypy.HTTPRedirect
      - ~.Location=
      - ~.headers.location=
      - api: ["~.{send_header,set_header,add_header}(1)"]
        when: {0: location}
      - "{flask,starlette,aiohttp,django}.**.{,Http}Response(headers.Location|headers.location)"
    bad:
      - |
        from aiohttp import web
        async def leave(request):
            raise web.HTTPFound(request.query["next"])
    good:
      - |
        from aiohttp import web
        async def leave(request):
            raise web.HTTPFound("/items/" + request.match_info["id"])

  - id: python.path.response
    family: path
    sinks:
      - aiohttp.web.FileResponse(0|path)
      - sanic.**.{file,file_stream}(0|location)
      - pyramid.response.FileResponse(0|path)
      - bottle.static_file(1|root)
      - cherrypy.lib.static.serve_{file,download}(0|path)
      - twisted.web.static.File
      - django.views.static.serve(2|document_root)
    bad:
      - |
        from aiohttp import web
        async def download(request):
            return web.FileResponse("files/" + request.query["name"])
    good:
      - |
        import bottle
        bottle.static_file(bottle.request.query.name, root="files")

  - id: python.trust.session
    family: trust
    sinks:
      - "{flask,web}.**.session.[]=(0)"
      - flask.session.update
      # Under a key that says who the user is, or what they may do.
      - api: ["{flask,web}.**.session.[]=(1)"]
        when: {0: '_?(user|account|login|auth|is_|role|admin|perm|priv|uid).*'}
    bad:
      - |
        from flask import request, session
        session[request.form["key"]] = True
    good:
      - |
        from flask import request, session
        session["page"] = int(request.args["page"])

  - id: python.cookie.insecure
    family: cookie
    sinks:
      - api: ["~.set_{,signed_}cookie"]
        when: {secure: "false"}
      - api: ["~.set_{,signed_}cookie"]
        when: {secure: absent, 0|key|name: ".*(session|auth|jwt|(access|refresh|id).?token).*|token"}
    bad:
      - |
        import flask
        flask.make_response("").set_cookie("session", "1", httponly=True)
    good:
      - |
        import flask
        flask.make_response("").set_cookie("session", "1", secure=True)
        flask.make_response("").set_cookie("theme", "dark")
