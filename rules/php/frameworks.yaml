# Requests and responses in Laravel, Symfony, PSR-7 and Slim, CodeIgniter, Yii, CakePHP, Laminas, Joomla and Drupal.
# `<controller>` decorates each public method of a controller, and `<controller>.$argument` is a parameter of one,
# or `<controller>.$id` if it is named as a key is.
language: php

aliases:
  Request:
    - Illuminate.Http.Request
    - Illuminate.Foundation.Http.FormRequest
    - Illuminate.Support.Facades.{Request,Input}
    - Symfony.Component.HttpFoundation.Request
    - Symfony.Component.HttpFoundation.Request.createFromGlobals
    - Psr.Http.Message.ServerRequestInterface
    - Slim.{Http,Psr7}.{Request,ServerRequest}
    - CodeIgniter.HTTP.{IncomingRequest,RequestInterface}
    - "{yii,Cake,Laminas,Zend,Nette,Phalcon,think,Swoole,OCP,Magento}.**.{Request,ServerRequest,IRequest,RequestInterface}"
    - ~.{*Controller,*Model,app,$app}.request
    - request
    - ~.{getRequest,getCurrentRequest,getMainRequest,getMasterRequest}
    - ?.{request,$request,$req}
    - Input
  Request.bag:
    - Request.{query,request,cookies,headers,post,json,getPayload}
  Response:
    - Psr.Http.Message.ResponseInterface
    - Slim.{Http,Psr7}.Response
    - ?.{$response,response}
    - response

meanings:
  exit:
    - "{abort,dd,show_404,show_error}"
  require:
    - abort_unless(0)
    - Webmozart.Assert.Assert.true(0)
  same:
    - "{collect,optional,tap,value}(0)"
  opaque:
    - "{config,env,app,resolve,session,auth,cache,route,asset,trans,__,t}"
    - ?.{$response,$res,$next,$app,$e,$exception}
    - ~.{Auth,Config,Cache,Session}.*(this)
    - Request.{file,allFiles,user,session,getSession,getUser,ip,getClientIp,method,getMethod,getLocale,getSchemeAndHttpHost,getBaseUrl,getBasePath}
  lookup:
    - ~.{where,orWhere,whereIn,create,firstOrCreate,updateOrCreate,paginate,store,storeAs}(this)
  number:
    - Request.{integer,boolean,float,date,enum,has,filled,hasFile,isMethod,ajax}
    - Request.bag.{getInt,getBoolean,getDigits,getAlpha,getAlnum,getEnum,has}
    - Carbon.{Carbon,CarbonImmutable}.{parse,createFromFormat}
    - ~.Uuid.fromString
    - ~.Str.{slug,random,uuid}
  join_path:
    - "{base_path,storage_path,public_path,resource_path}(0)"
  starts_with:
    - ~.Str.startsWith(0, 1)
  ends_with:
    - ~.Str.endsWith(0, 1)
  contains:
    - ~.Str.contains(0, 1)
  element:
    - ~.{Arr,ArrayHelper}.{get,getValue}(0, 1, 2)
    - data_get(0, 1, 2)

sources:
  - api:
      - Illuminate.Http.Request
      - Illuminate.Foundation.Http.FormRequest
      - "{request,old}"
      - Request.{input,get,query,post,all,only,except,json,cookie,header,string,str,validated,validate,route,segment,param,toArray}
      - Request.{getContent,getQueryString,getParam,getParams,getQueryParam,getQueryParams,getParsedBody,getParsedBodyParam}
      - Request.{getCookieParam,getCookieParams,getHeader,getHeaderLine,getRawBody,getBodyParam,getBodyParams}
      - Request.{getVar,getGet,getPost,getPostGet,getGetPost,getJSON,getRawInput,getCookie,getQuery,getData,getPostValue}
      - Request.{queryParams,bodyParams,rawBody,referrer,getReferrer,referer}
      - Request.bag.{get,all,getString}
      - Request.getUri.getQuery
      - Psr.Http.Message.ServerRequestInterface.getBody
      - ~.{getClientOriginalName,getClientFilename,getClientName,getClientMimeType,getClientMediaType}
      - ~.input.{get,post,get_post,post_get,cookie,getString,get_request_header,raw_input_stream}
      - ~.uri.segment
      - ~.params.from{Query,Post,Route}
      - "{Tools,JRequest}.{getValue,getVar}"
      - ~.Attribute.MapQueryParameter
      - ~.{App,$app,$group,RouteCollectorProxy}.{get,post,put,patch,delete,any,map}.$2
      - <controller>.$argument
  # A route seldom lets more than a number through as a key, so only the worst outcomes are reported.
  - families: [sql, command, code]
    api: [<controller>.$id]
  - except: [redirect, ssrf]
    api:
      - Request.{getPathInfo,getRequestUri,path,fullUrl}
      - Request.getUri.getPath
  - kind: message
    api:
      - Ratchet.MessageComponentInterface.onMessage.$1
      - Swoole.WebSocket.Server.on.message.$1
      - PhpAmqpLib.Message.AMQPMessage.{body,getBody}
  - kind: argv
    api:
      - Symfony.Component.Console.Input.InputInterface.{getArgument,getOption}
      - Illuminate.Console.Command.{argument,option}

sanitisers:
  # The server names its copy of an upload.
  - api: ["~.UploadedFile.{getRealPath,getPathname,path}"]
  # With no key, it is the request itself.
  - api: [request]
    when: {0: absent}
  - families: [xss]
    api:
      - "{e,h,esc,html_escape,clean,view,check_plain,filter_xss}"
      - ~.{Html,CHtml}.{encode,escape}
      - ~.{Xss,HtmlPurifier}.{filter,filterAdmin,process}
      - ~.Json.{encode,htmlEncode}
  - families: [redirect, ssrf, xss]
    api:
      - ~.{generateUrl,urlFor,pathFor,createUrl,linkToRoute}
      - ~.{UrlGeneratorInterface,RouterInterface,router,urlGenerator}.generate
      - "{site_url,base_url}"
  - families: [redirect, ssrf]
    api: [url, ~.URL.to]
    when: {0: "/?[a-z].*/.*|/[a-z].*"}
  - families: [path]
    api: [~.sanitize_filename, ~.sanitizeFilename, Symfony.Component.String.**.slug]

guards:
  - families: [redirect]
    safe_if: falsy
    api: [Drupal.Component.Utility.UrlHelper.isExternal]
  - safe_if: returns
    api:
      - Webmozart.Assert.Assert.{integer,integerish,numeric,digits,alnum,uuid,oneOf,inArray}
  - api:
      - ~.Uuid.isValid

rules:
  - id: php.xss.response
    family: xss
    sinks:
      - api:
          - "{Symfony,Illuminate}.**.Response(0.<text>)"
          - response(0.<text>)
        unless: {2.Content-Type|2.content-type: "(text/(plain|csv)|application/|image/).*"}
      - Laminas.Diactoros.Response.HtmlResponse(0)
      - Response.**.{write,setContent,setBody,withStringBody}(0)
      - api: ["{Illuminate,Twig}.**.{HtmlString,Markup}(0)", Drupal.Core.Render.Markup.create(0)]
        trusts_callers: true
      - ~.output.{set_output,append_output}(0)
      - api: [<controller>.$return(0.<text>)]
        when: {0: '.*(</[a-z]|<(br|p|h\d|div)\b).*'}
    bad:
      - <?php return new Symfony\Component\HttpFoundation\Response('<h1>' . $request->query->get('name'));
      - <?php class PageController extends Controller { function greet($name) { return "<h1>$name</h1>"; } }
    good:
      - <?php return new Symfony\Component\HttpFoundation\Response('<h1>' . e($request->query->get('name')));

  - id: php.redirect.frameworks
    family: redirect
    sinks:
      - ~.{redirect,redirectTo,RedirectResponse,TrustedRedirectResponse}(0.<text>)
      - ~.{redirect,Redirect,Redirector}.{to,away}(0)
      - ~.{withRedirect,withLocation,redirectUrl,toUrl}(0)
      - api: ["~.{withHeader,withAddedHeader,setHeader}(1)", "~.headers.set(1)"]
        when: {0: location}
    bad:
      - <?php function back(Illuminate\Http\Request $request) { return redirect($request->input('next')); }
    good:
      - <?php function back(Illuminate\Http\Request $request) { return redirect('/orders/' . $request->id); }

  - id: php.path.frameworks
    family: path
    sinks:
      - Response.{download,file,sendFile,withFile}(0)
      - Illuminate.Support.Facades.File.{get,put,append,delete,deleteDirectory,files,makeDirectory,getRequire}(0)
      - Illuminate.Support.Facades.File.{copy,move}(0, 1)
      - Illuminate.Support.Facades.Response.{download,file}(0)
      - Symfony.Bundle.FrameworkBundle.Controller.AbstractController.file(0)
      - "{force_download,read_file,write_file,delete_files}(0)"
    bad:
      - <?php return response()->download(storage_path('reports/' . request('name')));
    good:
      - <?php return response()->download(storage_path('reports/' . basename(request('name'))));

  - id: php.trust.session-key
    family: trust
    status: shadow
    sinks:
      - ~.{session,getSession,Session}.{put,set_userdata}(0.<text>)
    bad:
      - <?php session()->put(request('key'), true);
    good:
      - <?php session()->put('seen', true);
