# Processes, files and archives.
language: go

sources:
  - kind: archive
    api:
      - ~.zip.**.Name
      - ~.{tar,cpio,rardecode,sevenzip,ar}.**.{Name,Linkname}
      - "{archiver,archives}.**.{NameInArchive,LinkTarget}"
  - kind: argv
    api:
      - os.Args
      - "{flag,pflag}.{Arg,Args,String}"
      - "{flag,pflag}.StringVar(0)"
      - cobra.Command.$1
      - cobra.Command.Flags.GetString*
      - cli.{Context,Command}.{Args,String,StringSlice}
  - kind: env
    api: ["os.{Getenv,LookupEnv,Environ,ExpandEnv}"]
  - kind: files
    api: ["os.{ReadFile,Open,Stdin}", io.ioutil.ReadFile]
  - kind: programs
    api: ["os.exec.**.{Output,CombinedOutput,StdoutPipe}"]

meanings:
  opaque:
    - archive.{zip,tar}.{NewWriter,Writer,FileInfoHeader}

sanitisers:
  - families: [path]
    api:
      - path.{Base,Ext}
      - path.filepath.{Base,Ext,Localize}
      - ~.FileInfo.Name
      - filepath-securejoin.SecureJoin*
      - sanitize.{BaseName,Name,Path}
      - filenamify.Filenamify
  - families: [command]
    api:
      - ~.shellescape.{Quote,QuoteCommand}
      - go-shellquote.Join
      - ~.syntax.Quote

rules:
  - id: go.command.exec
    family: command
    sinks:
      - ~.{exec,execabs}.Command(0)
      - ~.{exec,execabs}.CommandContext(1)
      - os.exec.Cmd(Path)
      - os.StartProcess(0)
      - ~.{syscall,unix}.{Exec,ForkExec}(0)
      - api: ["~.{exec,execabs}.{Command,CommandContext}(1..)", "~.{syscall,unix}.{Exec,ForkExec}(1)", "go-cmd.NewCmd(1..)"]
        when:
          0|1|2: '(.*[/\\])?((ba|z|da|a|k)?sh|cmd|powershell|pwsh|su|python[0-9.]*|perl|osascript)(\.exe)?'
          1..: '-[eilux]*c|-e|/c|-command'
      # The shell is whichever the user has.
      - api: ["~.exec.Command(2)"]
        when: {1: -c}
        unless: {0: "[a-z0-9_/-]+"}
      - x.crypto.ssh.**.{Session,NewSession}.{Run,Start,Output,CombinedOutput}
      - script.Exec
      - gf.os.gproc.Shell{,Run,Exec}(0|1)
    bad:
      - |
        import ("net/http"; "os/exec")
        func ping(r *http.Request) { exec.Command("sh", "-c", "ping "+r.FormValue("host")).Run() }
    good:
      - |
        import ("net/http"; "os/exec")
        func ping(r *http.Request) { exec.Command("ping", "-c", "1", r.FormValue("host")).Run() }

  - id: go.command.option
    family: command
    status: shadow
    cwe: 88
    message: Untrusted input is an argument of a program that can be made to run others by an option.
    advice: Put `--` before the input, or refuse input that starts with a dash.
    sinks:
      - api: ["~.exec.{Command,CommandContext}(1..)"]
        when: {0|1: "git|hg|svn|ssh|rsync|tar|curl|wget|find"}
        unless: {1..: "--|--end-of-options"}
    bad:
      - |
        import ("net/http"; "os/exec")
        func clone(r *http.Request) { exec.Command("git", "clone", r.FormValue("url")).Run() }
    good:
      - |
        import ("net/http"; "os/exec")
        func clone(r *http.Request) { exec.Command("git", "clone", "--", r.FormValue("url")).Run() }

  - id: go.path.files
    family: path
    sinks:
      - os.{Open,OpenFile,Create,ReadFile,WriteFile,ReadDir,Remove,RemoveAll,Mkdir,MkdirAll,Chmod,Chown,Truncate,DirFS,CopyFS}
      - os.{Rename,Link}(0, 1)
      - os.Symlink(1)
      - io.ioutil.{ReadFile,WriteFile,ReadDir}
      - path.filepath.{Walk,WalkDir}
      - net.http.Dir
      - archive.zip.OpenReader
      - "{html,text}.template.**.ParseFiles(0..)"
      - afero.{ReadFile,WriteFile,ReadDir}(1)
      - afero.{NewOsFs,OsFs}.{Open,OpenFile,Create,Remove,RemoveAll,Mkdir,MkdirAll}
      - copy.Copy(0, 1)
      - imaging.Open
      - imaging.Save(1)
      - gf.os.gfile.{GetContents,GetBytes,PutContents,PutBytes,Remove,Create,Open}
    bad:
      - |
        import ("archive/zip"; "os"; "path/filepath")
        func extract(f *zip.File) { os.Create(filepath.Join("out", f.Name)) }
    good:
      - |
        import ("archive/zip"; "os"; "path/filepath")
        func extract(f *zip.File) { if filepath.IsLocal(f.Name) { os.Create(filepath.Join("out", f.Name)) } }
