# Frameworks whose handlers take a context or a Fetch request (Koa, Hapi, Nest, Hono, Next, Remix, SvelteKit, Nuxt,
# AWS Lambda), and those that receive messages (ws, Socket.IO, GraphQL, Meteor, queues).
language: javascript

aliases:
  koa.Router: ["{koa,koa-router}", koa.router, "koa.Router.{get,post,put,patch,delete,use}"]
  koa.Context:
    - koa.Router.$0
    - "{koa,koa-router,egg}.**.{Context,ParameterizedContext,RouterContext}"
    - egg.{Controller,Service}.ctx
    - koa.Context.{request,response}
    - ?.ctx
  http.IncomingMessage:
    - koa.Context.req
    - "{hapi,nestjs}.**.{Request,Req}"
    - next.GetServerSidePropsContext.req
  http.ServerResponse: [koa.Context.res, "nestjs.common.{Res,Response}"]
  hapi.ResponseToolkit: [hapi.hapi.ResponseToolkit, "?.h"]
  hono.Context: ["hono.Hono.**.$0", "?.c"]
  Request:
    - next.server.NextRequest
    - "{Deno,Bun}.serve.$0"
    - ?.{req,request}
    - <endpoint>.$0
    - "{remix-run,react-router,sveltejs,astro}.**.request"
    - hono.Context.req.raw
  Response: [next.server.NextResponse]
  ws.WebSocket:
    - "{ws,socket,engine,sockjs}.**.{on,once}.{connection,connect}.$0"
    - socket.io.Socket
    - ?.{io,wss}.**.on.connection.$0
    - http.Router.ws.$0
    - ?.{ws,socket}

sources:
  - structured: true
    api: [koa.Context.request.body]
  - api:
      - koa.Context.{query,querystring,search,params,url,originalUrl,path,headers,header,get}
      - koa.Context.request.rawBody
      - <endpoint>.$1.params
      - <endpoint>.$0.{params,url}
      - <loader>.$0.{params,query,url}
      - koa.Context.cookies.get
      - koa.Context.request.files.**.{name,originalFilename}
      - "hono.Context.req.{query,queries,param,header,json,text,parseBody,formData,valid,url,path}"
      - Request.{json,text,formData,nextUrl}
      - nestjs.common.{Query,Body,Param,Headers,RawBody}
      - nestjs.common.UploadedFile.{originalname,buffer}
      - "{routing-controllers,tsoa}.{Param,Params,QueryParam,QueryParams,Query,Path,Body,BodyParam,BodyProp,HeaderParam}"
      - next.GetServerSidePropsContext.{query,params,resolvedUrl}
      - next.headers.{headers,cookies}
      - "{remix-run,react-router,sveltejs}.**.{LoaderFunctionArgs,ActionFunctionArgs,RequestEvent}.{params,url}"
      - ~.{getRouterParam,getRouterParams,readBody,readRawBody,readFormData,getRequestHeader}
      - getQuery
      - h3.getQuery
      - ~.{queryStringParameters,multiValueQueryStringParameters,pathParameters}
      - aws-lambda.APIGateway*.{body,headers,path,rawPath}
      - ws.WebSocket.handshake.{query,headers,auth}
  - kind: message
    api:
      - ws.WebSocket.{on,once}.{$0,$1}
      - nestjs.{websockets,microservices,graphql}.{MessageBody,Payload,Args}
      - <resolver>.$1
      - type-graphql.{Arg,Args}
      - "{amqplib,amqp-connection-manager}.**.consume.$0"
      - mqtt.**.on.message.$1
      - "{discord,telegraf,node-telegram-bot-api}.**.on.{message,messageCreate,text}.$0"

rules:
  - id: javascript.xss.context
    family: xss
    sinks:
      - api: [koa.Context.body=(0.<text>)]
        with: [{api: [koa.Context.type=, koa.Context.set], when: {0|1: ".*html.*"}}]
      - api: [koa.Context.body=(0.<text>)]
        when: {"0": '\s*<([!/a-df-kmnpsu]|li|t[adhir]|\w+ |$).*'}
      - api: ["nestjs.common.{Get,Post,All}.$return(0.<text>)"]
        when: {"0": '\s*<([!/a-df-kmnpsu]|li|t[adhir]|\w+ |$).*'}
      - hono.Context.html(0.<text>)
      - hapi.ResponseToolkit.response(0.<text>)
      - api: [Response(0)]
        when: {1.headers.Content-Type|1.headers.content-type: ".*html.*"}
    bad: ["exports.hello = (ctx) => { ctx.body = `<p>${ctx.query.name}</p>`; };"]
    good: ["exports.hello = (ctx) => { ctx.body = { name: ctx.query.name }; };"]
  - id: javascript.redirect.context
    family: redirect
    sinks:
      - "{koa,hono}.Context.redirect"
      - hapi.ResponseToolkit.redirect
      - Response.redirect
      - "{next,remix-run,react-router,sveltejs}.**.{redirect,permanentRedirect}(0|1)"
      - ~.sendRedirect(1)
    bad: ["exports.done = (ctx) => ctx.redirect(ctx.query.next);"]
    good: ["exports.done = (ctx) => ctx.redirect('/search?q=' + ctx.query.q);"]
  - id: javascript.path.context
    family: path
    sinks:
      - api: [koa-send(1)]
        when: {2.root: absent}
      - api: [hapi.ResponseToolkit.file]
        when: {1.confine: "false"}
    bad: ["exports.get = (ctx) => require('koa-send')(ctx, ctx.query.name);"]
    good: ["exports.get = (ctx) => require('koa-send')(ctx, ctx.query.name, { root: 'public' });"]
