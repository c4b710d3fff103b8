# Commands, here and on other machines.
language: python

sanitisers:
  - families: [command]
    api: ["{shlex,pipes,oslex}.{quote,join}", six.moves.shlex_quote]

rules:
  - id: python.command.shell
    family: command
    sinks:
      - os.{system,popen,popen2,popen3,popen4}(0|command|cmd)
      - "{subprocess,commands}.{getoutput,getstatusoutput}(0|cmd)"
      - asyncio.**.create_subprocess_shell(0|cmd)
      - api: ["subprocess.{run,call,check_call,check_output,Popen}(0|args)"]
        when: {shell: "true|1"}
      - api: ["subprocess.{run,call,check_call,check_output,Popen}(0|args)"]
        when: {0.0|args.0: '(.*/)?(ba|z|da|k)?sh|cmd(\.exe)?|powershell(\.exe)?|pwsh', 0|args: "-l?c|/c|-command"}
      - api: ["asyncio.**.create_subprocess_exec(2)", "os.{execl,execlp}(3)"]
        when: {0: "(.*/)?(ba|z|da|k)?sh"}
      - pexpect.{run,spawn}(0|command)
      - ~.exec_command(0|command)
      - "{fabric,invoke,asyncssh}.**.{run,sudo,local}(0|command)"
      - netmiko.**.send_command
      - docker.**.exec_run(0.<text>|cmd.<text>)
    bad:
      - |
        import os, flask
        os.system("ping " + flask.request.args["host"])
      - |
        import subprocess, flask
        subprocess.run(["sh", "-c", "ping " + flask.request.args["host"]])
    good:
      - |
        import subprocess, shlex, flask
        subprocess.run(["ping", flask.request.args["host"]])
        subprocess.run("ping " + shlex.quote(flask.request.args["host"]), shell=True)

  - id: python.command.program
    family: command
    message: Untrusted input chooses the program that is run.
    advice: Pick the program from a fixed list.
    sinks:
      - api: ["subprocess.{run,call,check_call,check_output,Popen}(0.0|args.0|executable)"]
        # A list that starts with a fixed program keeps it, whatever is added.
        unless: {shell: "true|1", 0.0|args.0: '[\w-]+|/\S+|\S+\.exe|sys\.executable|shutil\.which'}
      - asyncio.**.create_subprocess_exec
      - os.exec{l,le,lp,lpe,v,ve,vp,vpe}
      - os.spawn{l,le,lp,lpe,v,ve,vp,vpe}(1)
      - os.{startfile,posix_spawn}
      - pty.spawn(0.0)
    bad:
      - |
        import subprocess, flask
        subprocess.run(flask.request.args["line"].split())
    good:
      - |
        import subprocess, flask
        subprocess.run(["ls", "--", flask.request.args["folder"]])
