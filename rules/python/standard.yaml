# The dangerous parts of Python's standard library.
language: python

sources:
  - kind: argv
    api: [sys.argv]
  - kind: env
    api: [os.environ, os.getenv]

sanitisers:
  - families: [command]
    api: [shlex.quote, shlex.join]
  - families: [path]
    api: [os.path.basename]
  - families: [xss]
    api: [html.escape]

rules:
  - id: python.command.shell
    family: command
    sinks:
      - os.{system,popen}(0|command|cmd)
      - subprocess.{getoutput,getstatusoutput}(0|cmd)
      - api:
          - subprocess.{run,call,check_call,check_output,Popen}(0|args)
        when: {shell: "true"}
    bad:
      - |
        import os
        from flask import request
        os.system("ping " + request.args["host"])
    good:
      - |
        import subprocess
        from flask import request
        subprocess.run(["ping", request.args["host"]])

  - id: python.sql.dbapi
    family: sql
    sinks:
      - ~.{execute,executemany,executescript}(0|sql|query|operation)

  - id: python.path.files
    family: path
    sinks:
      - open(0|file)

  - id: python.deserialization.marshal
    family: deserialization
    status: shadow
    sinks:
      - marshal.{load,loads}
