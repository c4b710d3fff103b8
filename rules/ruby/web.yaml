# Requests and responses in Rails, Sinatra, Grape, Roda, Hanami, Rack and WEBrick.
language: ruby

aliases:
  Request:
    - ~.{self,controller,env}.request
    - "{Rack,ActionDispatch,Sinatra}.Request"
    - ?.{request,req}
    - ~.mount_proc.$0
    - WEBrick.HTTPServlet.AbstractServlet.do_{GET,POST}.$0
    - Roda.route.$0

meanings:
  exit:
    - ?.self.{halt,error!,redirect,pass}
  opaque:
    - ?.self.{current_user,session,flash,render,render_to_string,erb,haml,slim,authorize}

sources:
  - api:
      - ~.{self,controller}.{params,cookies,declared}
      - Request.{params,parameters,query_parameters,request_parameters,path_parameters,GET,POST,query,query_string}
      - Request.{body,raw_post,cookies,headers,get_header,user_agent}
      - ~.{QUERY_STRING,HTTP_USER_AGENT,HTTP_COOKIE,HTTP_AUTHORIZATION,HTTP_X_FORWARDED_FOR}
      - ?.self.{get,post,put,patch,delete}.$*
      - CGI.params
  - except: [redirect, ssrf]
    api:
      - Request.{path,path_info,fullpath,original_fullpath,url,original_url,referer,referrer}
      - ~.{PATH_INFO,REQUEST_URI,REQUEST_PATH,HTTP_REFERER}
  # Rack keeps only the last part of an upload's name.
  - except: [path]
    api: [~.original_filename]
  - kind: message
    api:
      - ActionCable.Channel.Base.receive.$0
      - Faye.WebSocket.on.message.$0
      - EventMachine.WebSocket.**.onmessage.$0
      - Bunny.**.subscribe.$2

sanitisers:
  - api:
      # A model's column may be called `params`, the server signs these cookies, and it names uploads and routes.
      - ActiveRecord.Base.{params,cookies}
      - ~.cookies.**.{signed,encrypted}
      - ~.{tempfile,controller_name,action_name}
      - ~.self.params.{path,controller,action}
  - families: [path]
    api: [~.original_filename]
  - families: [xss]
    api:
      - ~.{h,html_escape,html_escape_once,escapeHTML,escape_html,escape_once,json_escape,escape_javascript,j,to_json}
      - ~.{sanitize,strip_tags,simple_format,tag,safe_join,button_to,mail_to,highlight}
      - ~.{self,helpers}.{*_tag,*_field,link_to*,options_*,number_*,truncate}
      - ~.{Sanitize,Loofah}.{fragment,clean,scrub_fragment}
      - JSON.{generate,dump,pretty_generate}
      - ?.self.{json,send_file}
  - families: [redirect, ssrf, xss]
    api:
      - ~.{self,url_helpers,main_app,helpers}.{*_path,*_url,url_for,url_from}

rules:
  - id: ruby.xss.markup
    family: xss
    sinks:
      - api: [~.html_safe(this), "~.{self,helpers}.{raw,safe_concat}(0)", ActiveSupport.SafeBuffer(0)]
        trusts_callers: true
    bad:
      - '"<b>#{params[:name]}</b>".html_safe'
    good:
      - '"<b>#{h(params[:name])}</b>".html_safe'

  - id: ruby.xss.response
    family: xss
    sinks:
      - api: ["?.self.render(text)"]
        when: {content_type: "text/html.*|absent"}
      - api: ["?.self.render(body|plain)"]
        when: {content_type: "text/html.*"}
      - api: ["?.self.{get,post,put,patch,delete}.$return(0.<text>)"]
        when: {0: '.*\s.*|.*</.*'}
        without: ["?.self.content_type"]
      - Rack.Response(0)
      - ~.{Response,response}.{write,body=}(0)
      - ~.mount_proc.$1.body=(0)
    bad:
      - 'get("/hello") { "<h1>Hello #{params[:name]}</h1>" }'
    good:
      - 'get("/hello") { "<h1>Hello #{CGI.escapeHTML(params[:name])}</h1>" }'

  - id: ruby.redirect.response
    family: redirect
    sinks:
      - api: ["?.self.redirect_to(0.<text>|0.host)"]
        unless: {allow_other_host: "false", 0.only_path|only_path: "true"}
      - ~.{self,response,Response,Request}.redirect(0.<text>)
      - ~.{headers,response}.{Location,location}=(0)
    bad:
      - redirect_to params[:next]
    good:
      - redirect_to order_path(params[:id])
      - "redirect_to action: :show, id: params[:id]"

  - id: ruby.path.response
    family: path
    sinks:
      - ?.self.send_file(0)
      - ?.self.{render,render_to_string}(file)
    bad:
      - 'send_file "reports/#{params[:name]}"'
    good:
      - 'send_file "reports/#{params[:id].to_i}.pdf", filename: params[:name]'

  - id: ruby.code.templates
    family: code
    cwe: 1336
    sinks:
      - ?.self.{render,render_to_string}(inline)
      - api: [ERB(0), "{Erubi,Haml}.Engine(0)", Erubis.Eruby(0), "?.self.{erb,haml,slim}(0.<text>)"]
        trusts_callers: true
    bad:
      - 'ERB.new("Hello #{params[:name]}").result'
    good:
      - 'ERB.new("Hello <%= name %>").result_with_hash(name: params[:name])'

  - id: ruby.cookie.secure
    family: cookie
    sinks:
      - api: ["~.{set_cookie,session_store}"]
        when: {secure|1.secure: "false"}
    bad:
      - 'response.set_cookie("session", value: "1", secure: false)'
    good:
      - 'response.set_cookie("session", value: "1", secure: true)'
