# Flask and Quart, with Werkzeug and the usual extensions.
language: python

aliases:
  flask: [quart]
  flask.Flask: ["flask.{Blueprint,Quart,current_app}", flask.blueprints.Blueprint, "{flask_smorest,apiflask}.{Blueprint,APIFlask,APIBlueprint}"]
  flask.Response: [flask.wrappers.Response, flask.Flask.response_class, werkzeug.Response, werkzeug.wrappers.**.Response]
  flask_restful: [flask_restx, flask_restplus]
  web.Request: ["flask.{request,Request,websocket}", flask.globals.request, werkzeug.Request, werkzeug.wrappers.**.Request, connexion.request]

meanings:
  exit: ["{flask,flask_restful,flask_smorest}.abort", werkzeug.exceptions.abort, "flask_restful.{Api,Namespace}.abort"]
  shared: [flask.g]

sources:
  - typed_by: ["<int:NAME>", "<float:NAME>", "<uuid:NAME>"]
    api:
      - flask.Flask.{get,post,put,patch,delete,add_url_rule,websocket}.$*
      - ~.route.$*
      - flask.views.{View,MethodView}.{get,post,put,patch,delete,dispatch_request}.$*
      - flask_restful.Resource.{get,post,put,patch,delete}.$*
      - flask_appbuilder.**.expose.$*
  - api:
      - flask_restful.**.RequestParser.**.parse_args
      - flask_restful.{Api,Namespace}.payload
      - webargs.*.use_{args,kwargs}.$*
      - wtforms.{String,TextArea,Hidden,Password,URL,Search,File}Field.data
      - flask_wtf.file.FileField.data
  - kind: message
    api:
      - flask_socketio.SocketIO.{on,event}.$*
      - socketio.{,Async}Server.{on,event}.${1,2,3}
      - flask_sock.Sock.route.$0.receive
      - flask.websocket.receive{,_json}

sanitisers:
  - families: [xss]
    api:
      - flask.{render_template,render_template_string,stream_template,jsonify,redirect,send_file,send_from_directory}
      - flask.Flask.send_static_file
  - families: [xss, redirect, ssrf]
    api: [flask.url_for, flask.helpers.url_for]
  - families: [path, command, xss, sql]
    api: [werkzeug.**.secure_filename]
  - families: [path]
    api: ["{flask,werkzeug}.**.safe_join"]
  - api: ["web.Request.{args,form,values}.{get,getlist}"]
    when: {type: "int|float|bool|uuid.UUID"}

rules:
  - id: python.xss.flask
    family: xss
    sinks:
      - flask.Flask.{get,post,put,patch,delete,errorhandler}.$return(0.<text>|0.0.<text>)
      - ~.route.$return(0.<text>|0.0.<text>)
      - api: ["flask.**.make_response(0.<text>|0.0.<text>)", "flask.Response(0|response)"]
        when: {mimetype|content_type: "absent|.*(html|svg).*"}
        without:
          - api: ["~.{mimetype,content_type,Content-Type,content-type}="]
            unless: {0: ".*(html|svg).*"}
    bad:
      - |
        from flask import Flask
        app = Flask(__name__)
        @app.route("/<name>")
        def greet(name):
            return f"<h1>{name}</h1>"
      - |
        from flask import make_response, request
        make_response("<p>" + request.args["q"], 404)
    good:
      - |
        from flask import Flask, Response
        app = Flask(__name__)
        @app.route("/<name>")
        def greet(name):
            return Response(name, mimetype="text/plain") if name else {"name": name}

  - id: python.redirect.flask
    family: redirect
    sinks: ["{flask,werkzeug}.**.redirect(0|location)"]
    bad:
      - |
        from flask import redirect, request
        redirect(request.args["next"])
    good:
      - |
        from flask import redirect, request
        redirect("/search?q=" + request.args["q"])

  - id: python.path.flask
    family: path
    sinks:
      - "{flask,werkzeug}.**.send_file(0|path_or_file|filename_or_fp)"
      - "{flask,werkzeug}.**.send_from_directory(0|directory)"
      - web.Request.files.**.save(0|dst)
      - werkzeug.**.FileStorage.save(0|dst)
      - wtforms.FileField.data.save
      - flask_wtf.file.FileField.data.save
    bad:
      - |
        from flask import request
        upload = request.files["photo"]
        upload.save("uploads/" + upload.filename)
    good:
      - |
        from flask import request, send_from_directory
        send_from_directory("uploads", request.args["name"])
