# Node's HTTP server, and the frameworks whose handlers take a request and a response: Express, Connect, Restify,
# Fastify, Sails, Adonis, Next's API routes and cloud functions.
language: javascript

aliases:
  http.Router:
    - "{express,connect,router,polka,fastify,express-promise-router}"
    - express.{Router,Express,Application}
    - restify.createServer
    - fastify.{fastify,Fastify,FastifyInstance,register}
    - fastify.register.$0
    - http.Router.{route,use}
    - ?.{app,router,fastify}
  http.Handler:
    - http.Router.{get,post,put,patch,delete,del,head,options,all,use,pre}
    - http.Router.{get,post,put,patch,delete}.{get,post,put,patch,delete}
    - "{http,https,http2,spdy}.{createServer,createSecureServer,Server}"
    - "{http,https,http2}.{createServer,Server}.on.request"
    - "{express-async-handler,micro}"
    - express.{RequestHandler,Handler}
    - firebase-functions.**.onRequest
  http.IncomingMessage:
    - http.Handler.$0
    - ?.{req,request}
    - ?.*.req
    - "{express,express-serve-static-core,restify}.Request"
    - "{fastify,next,vercel}.**.{FastifyRequest,NextApiRequest,VercelRequest}"
    - "{http,https}.createServer.on.upgrade.$0"
    - http.IncomingMessage.raw
  http.ServerResponse:
    - http.Handler.$1
    - ?.{res,response,resp,reply}
    - ?.*.res
    - "{express,express-serve-static-core,restify}.Response"
    - "{fastify,next,vercel}.**.{FastifyReply,NextApiResponse,VercelResponse}"
    - http.ServerResponse.{status,code,set,header,headers,type,contentType,cookie,writeHead,raw}

meanings:
  shared: ["http.{IncomingMessage,ServerResponse}"]

sources:
  - structured: true
    api: ["http.IncomingMessage.{query,body,payload}"]
  - api:
      - <route>.$2
      - http.IncomingMessage.{rawBody,cookies,fields,<stream>}
      - http.IncomingMessage.{params,param,url,originalUrl,path,headers,rawHeaders,get,header}
      - http.IncomingMessage.{getPath,getQuery,getUrl,href,input,all,allParams,only,qs}
      - http.IncomingMessage.{on,once,addListener}.data.$0
      - http.IncomingMessage.{file,files}.**.{originalname,originalFilename,name,buffer,data,mimetype}
      - "{formidable,multiparty}.**.parse.$1"
      - "{formidable,multiparty}.**.{originalFilename,name}"
      - busboy.on.{field,file}.{$0,$1,$2}
      - "{raw-body,co-body,parseurl}"
      - parseurl.original
      - "{micro,co-body}.{json,text,form,buffer}"
  # A browser sends its own idea of the host, so it cannot be made to attack its user with one.
  - except: [xss, redirect]
    api: ["http.IncomingMessage.{host,hostname,subdomains}"]

sanitisers:
  - families: [xss, redirect]
    api: [http.IncomingMessage.headers.host, koa.Context.headers.host]
  - families: [xss, redirect]
    api: ["http.IncomingMessage.{get,header}"]
    when: {"0": host}

rules:
  - id: javascript.xss.response
    family: xss
    sinks:
      - api: &bodies ["http.ServerResponse.{send,end,write}(0.<text>)"]
        when: {"0": '\s*<([!/a-df-kmnpsu]|li|t[adhir]|\w+ |$).*'}
        trusts_callers: true
      - api: *bodies
        unless: {"0": JSON.stringify}
        trusts_callers: true
        nearby: before
        without:
          - http.ServerResponse.attachment
          - api: ["http.ServerResponse.{setHeader,set,header,writeHead,type,contentType}"]
            when:
              0|1|0.Content-Type|1.Content-Type|1.content-type: >-
                json|text|txt|js|css|xml|text/(plain|css|csv|xml|javascript|event-stream).*|application/.*|image/.*
            unless: {0|1|0.Content-Type|1.Content-Type|1.content-type: .*html.*}
    bad: ["require('express')().get('/', (q, s) => s.send(`<p>${q.query.name}</p>`));"]
    good:
      - "require('express')().get('/', (q, s) => s.send({ name: q.query.name }));"
      - "require('express')().get('/', (q, s) => s.type('text').send(q.query.name));"
  - id: javascript.redirect.response
    family: redirect
    sinks:
      - http.ServerResponse.{redirect,location}(0|1)
      - http.ServerResponse.set(0.Location|0.location)
      - api: [http.ServerResponse.writeHead(last.Location|last.location)]
        when: {"0": "30."}
      - api: ["http.ServerResponse.{setHeader,set,header}(1)"]
        when: {"0": location}
    bad: ["exports.done = (req, res) => res.redirect(req.query.next);"]
    good: ["exports.done = (req, res) => res.redirect('/orders/' + req.query.id);"]
  - id: javascript.path.response
    family: path
    sinks:
      - api: ["http.ServerResponse.{sendFile,sendfile,download}"]
        when: {1.root|2.root: absent}
      - api: [send(1)]
        when: {2.root: absent}
    bad: ["exports.get = (req, res) => res.sendFile('/srv/' + req.params.name);"]
    good: ["exports.get = (req, res) => res.sendFile(req.params.name, { root: '/srv' });"]
  - id: javascript.path.view
    family: path
    message: Untrusted input chooses the template that is rendered.
    sinks: [http.ServerResponse.render(0.<text>)]
    bad: ["exports.page = (req, res) => res.render(req.query.page);"]
    good: ["exports.page = (req, res) => res.render('page', { name: req.query.page });"]
  - id: javascript.cookie.flags
    family: cookie
    sinks:
      - api: ["http.ServerResponse.{cookie,setCookie}", koa.Context.cookies.set]
        when: {2.secure: "false"}
        unless: {2.secure: "true"}
      - api: ["http.ServerResponse.{cookie,setCookie}"]
        when: {"0": ".*(session|sid|token|auth|jwt).*", 2.secure: absent, 2.httpOnly: "absent|false"}
        unless: {"0": ".*(csrf|xsrf).*"}
      - api: ["{express-session,cookie-session}"]
        when: {0.cookie.secure|0.secure|0.cookie.httpOnly|0.httpOnly: "false"}
        unless: {0.cookie.secure|0.secure: "true"}
    bad: ["exports.login = (req, res) => res.cookie('session', 'id', { secure: false });"]
    good: ["exports.login = (req, res) => res.cookie('session', 'id', { secure: true, httpOnly: true });"]
