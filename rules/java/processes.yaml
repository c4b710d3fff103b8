# Starting programs, here and over SSH.
language: java

aliases:
  java.lang.Runtime: [java.lang.Runtime.getRuntime]

sanitisers:
  - families: [command]
    api:
      - org.owasp.esapi.**.encodeForOS
      - ~.StringEscapeUtils.escapeXSI

rules:
  - id: java.command.process
    family: command
    sinks:
      # The program, or a line that is split at spaces; and the environment.
      - java.lang.Runtime.exec(0.0|1)
      - java.lang.ProcessBuilder(0.0)
      - java.lang.ProcessBuilder.**.command(0.0)
      - org.zeroturnaround.exec.ProcessExecutor.**.{command,commandSplit}(0.0)
      - cn.hutool.**.RuntimeUtil.{exec,execForStr,execForLines}(0.0)
      # Any argument, when the program is a shell.
      - api:
          - java.lang.Runtime.exec(0)
          - java.lang.ProcessBuilder(0..)
          - java.lang.ProcessBuilder.**.command(0..)
          - org.zeroturnaround.exec.ProcessExecutor.**.command(0..)
          - cn.hutool.**.RuntimeUtil.{exec,execForStr,execForLines}(0..)
        when: {0..: '(.*[/\\])?((ba|z|k|da)?sh|cmd|powershell|pwsh)(\.exe)?|/c'}
      - org.apache.commons.exec.CommandLine
      - org.apache.commons.exec.CommandLine.parse
      - org.{codehaus,apache}.**.cli.Commandline
      - org.{codehaus,apache}.**.cli.Commandline.setExecutable
      - com.jcraft.jsch.**.setCommand
      - net.schmizz.sshj.**.exec
      - "{ch,com}.{ethz,trilead}.ssh2.**.execCommand"
      - org.apache.sshd.**.{createExecChannel,executeRemoteCommand}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new ProcessBuilder("sh", "-c", "ping " + in.getParameter("host")).start(); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new ProcessBuilder("ping", in.getParameter("host")).start(); } }
