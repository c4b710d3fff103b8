# FastAPI, Starlette and Litestar.
language: python

aliases:
  fastapi.APIRouter: [fastapi.FastAPI, fastapi.routing.APIRouter, fastapi.applications.FastAPI, "?.**.{app,*router,api}"]
  starlette.responses: [fastapi.responses]
  starlette.responses.Response: [fastapi.Response]
  starlette.Request:
    - "{fastapi,litestar}.Request"
    - "{fastapi,starlette}.requests.{Request,HTTPConnection}"
    - starlette.routing.Route.$0
    - starlette.applications.Starlette.{route,add_route}.$0
    - starlette.endpoints.HTTPEndpoint.{get,post,put,patch,delete}.$0
    - starlette.middleware.base.BaseHTTPMiddleware.dispatch.$0
    - fastapi.APIRouter.middleware.$0
    - starlette.WebSocket
  starlette.WebSocket: ["{fastapi,litestar}.WebSocket", "{fastapi,starlette}.websockets.WebSocket", starlette.routing.WebSocketRoute.$0, "?.websocket"]
  web.Request: [starlette.Request]

meanings:
  opaque:
    - starlette.Request
    - starlette.responses.Response
    - fastapi.**.{Depends,Security,BackgroundTasks}
    - litestar.**.{State,Dependency}

sources:
  - typed_by: ["{NAME:int}", "{NAME:float}", "{NAME:uuid}"]
    api:
      - fastapi.APIRouter.{get,post,put,patch,delete,head,options,api_route,add_api_route,websocket}.$*
      - litestar.{get,post,put,patch,delete,route}.$*
  # A parameter of a dependency is known by its marker.
  - api: ["fastapi.{Query,Path,Body,Form,File,Header,Cookie,UploadFile}"]
  - kind: message
    api:
      - starlette.WebSocket.{receive,iter}_{text,bytes,json}
      - starlette.endpoints.WebSocketEndpoint.on_receive.$1

sanitisers:
  - families: [xss, redirect, ssrf]
    api: [web.Request.url_for, ~.url_path_for]
  - families: [xss]
    api: [~.TemplateResponse]

rules:
  - id: python.xss.starlette
    family: xss
    sinks:
      - starlette.responses.HTMLResponse(0|content)
      - starlette.responses.HTMLResponse.$return(0.<text>)
      - api: ["starlette.responses.{,Streaming}Response(0|content)", "litestar.Response(0|content)"]
        when: {media_type: ".*html.*"}
    bad:
      - |
        from fastapi import FastAPI
        from fastapi.responses import HTMLResponse
        app = FastAPI()
        @app.get("/")
        def greet(name: str):
            return HTMLResponse(f"<h1>{name}</h1>")
    good:
      - |
        from fastapi import FastAPI
        from fastapi.responses import HTMLResponse
        app = FastAPI()
        @app.get("/")
        def page(number: int):
            return HTMLResponse(f"<h1>{number}</h1>")

  - id: python.redirect.starlette
    family: redirect
    sinks: ["starlette.responses.RedirectResponse(0|url)", "litestar.response.Redirect(0|path)"]
    bad:
      - |
        from starlette.responses import RedirectResponse
        async def leave(request):
            return RedirectResponse(request.query_params["next"])
    good:
      - |
        from starlette.responses import RedirectResponse
        async def leave(request):
            return RedirectResponse(request.url_for("item", id=request.query_params["id"]))

  - id: python.path.starlette
    family: path
    sinks: ["starlette.responses.FileResponse(0|path)", "litestar.response.File(0|path)"]
    bad:
      - |
        from fastapi import APIRouter, responses
        @APIRouter().get("/file")
        def download(name: str):
            return responses.FileResponse(f"files/{name}")
    good:
      - |
        from fastapi import APIRouter, responses
        @APIRouter().get("/file")
        def download(name: str):
            return responses.FileResponse("files/report.pdf", filename=name)
