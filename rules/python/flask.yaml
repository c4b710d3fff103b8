language: python

aliases:
  flask.Flask:
    - flask.Blueprint

meanings:
  exit: [flask.abort]
  shared: [flask.g]

sources:
  - api:
      - flask.request.{args,form,values,json,get_json,data,get_data,files,cookies,headers,path,full_path,url,query_string}
  - typed_by: ["<int:NAME>", "<float:NAME>", "<uuid:NAME>"]
    api:
      - flask.Flask.{route,get,post,put,patch,delete,add_url_rule}.$*

sanitisers:
  - families: [xss]
    api:
      - flask.{render_template,jsonify,redirect,send_file,send_from_directory,url_for}

rules:
  - id: python.xss.flask
    family: xss
    sinks:
      - flask.Flask.{route,get,post,put,patch,delete}.$return(0.<text>|0.0)
