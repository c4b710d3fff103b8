# What every web framework's request holds. Each framework's file says which of its objects are a `web.Request`.
language: python

aliases:
  web.Request: ["?.{request,req}", "?.**.{self,context,ctx,info,view,handler}.request"]

sources:
  - api:
      - web.Request.{args,form,forms,values,params,query,query_params,query_string,query_args,arguments,GET,POST}
      - web.Request.{query_arguments,body_arguments,path_params,match_info,matchdict,view_args,url_vars,subpath}
      - web.Request.{json,json_body,get_json,data,get_data,body,text,media,get_media,post,post_vars,post_body}
      - web.Request.{stream,bounded_stream,read,multipart,files,headers,cookies,COOKIES,META,user_agent,authorization}
      - web.Request.get_{param,param_as_list,param_as_json,header,cookie,cookie_values}
  # Django keeps only the base name of an upload.
  - except: [path]
    api: [web.Request.FILES]
  # These name this very site.
  - except: [redirect, ssrf]
    fixed_by_route: true
    api: ["web.Request.{path,path_info,base_url}"]
  - except: [redirect, ssrf]
    api:
      - web.Request.{path_qs,full_path,get_full_path,url,uri,relative_uri,build_absolute_uri}
  - except: [redirect]
    api: ["web.Request.{referrer,referer}"]
  - api: ["web.Request.{rel_url,url}.query"]
