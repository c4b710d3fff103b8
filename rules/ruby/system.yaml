# Processes, code, files, archives and serialisers in Ruby's standard library, rubyzip and the like.
language: ruby

sources:
  - kind: archive
    families: [path]
    api:
      - Zip.{File,ZipFile,InputStream,Entry}.**.name
      - Gem.Package.TarReader.**.full_name
      - ~.Minitar.**.{full_name,name}
      - ?.entry.full_name
  - kind: argv
    api: [ARGV, "?.self.gets"]
  - kind: env
    api: [ENV]
  - kind: files
    api: ["{File,IO}.{read,readlines,binread}"]
  - kind: programs
    api: [<backticks>, "Open3.capture{2,2e,3}"]

sanitisers:
  - families: [command]
    api:
      - Shellwords.{escape,shellescape,join,shelljoin}
      - ~.{shellescape,shelljoin}
  - families: [path, command]
    api: [~.sanitized, Zaru.sanitize!]
  - families: [path, ssrf]
    api: ["~.{basename,extname}"]
  - families: [code]
    api: ["~.{inspect,dump}"]
  - families: [deserialization]
    api: ["{Marshal,YAML}.dump", ~.to_yaml]

rules:
  - id: ruby.command.shell
    family: command
    sinks:
      - <backticks>(0)
      # With more arguments there is no shell, and the first names the program.
      - ~.{self,Kernel,Process,PTY}.{system,exec,spawn}(0.<text>)
      - IO.popen(0.<text>)
      - Open3.{popen2,popen2e,popen3,capture2,capture2e,capture3,pipeline,pipeline_r,pipeline_rw,pipeline_w,pipeline_start}(0.<text>)
      - api: ["~.{self,Kernel,Process}.{system,exec,spawn}(2)", "Open3.{popen3,capture2,capture2e,capture3}(2)"]
        when: {0: "(.*/)?(ba|z)?sh", 1: "-l?c"}
      - ~.{self,FileUtils}.sh(0.<text>)
      - Mixlib.ShellOut(0.<text>)
      - Terrapin.CommandLine(0, 1)
      - Net.SSH.**.{exec,exec!}(0)
    bad:
      - "`ping -c 1 #{params[:host]}`"
      - 'system("ping -c 1 " + params[:host])'
    good:
      - system("ping", "-c", "1", params[:host])
      - 'system("ping -c 1 #{Shellwords.escape(params[:host])}")'

  - id: ruby.command.open
    family: command
    message: Untrusted input names what `open` opens, and a name that starts with `|` is run as a command.
    advice: Use `File.open` for a file, and `URI.parse(url).open` for an address.
    sinks:
      - api: ["~.{self,Kernel}.open(0.<text>)"]
        unless: {0: "https?://.*|[^|]*/.*"}
    bad:
      - open(params[:name]).read
    good:
      - File.open(File.basename(params[:name])).read

  - id: ruby.code.eval
    family: code
    sinks:
      - ~.{self,Kernel,binding}.eval(0)
      - api: ["~.{instance_eval,class_eval,module_eval}(0)"]
        trusts_callers: true
    bad:
      - eval(params[:formula])
    good:
      - 'eval("2 * #{params[:count].to_i}")'

  - id: ruby.code.reflection
    family: code
    cwe: 470
    severity: high
    message: Untrusted input chooses the method that is called.
    advice: Look the name up in a fixed list.
    sinks:
      - api: ["~.{send,__send__,public_send,try}(0.<text>)"]
        unless: {0: '_\w*[=?]?|\w+_|[=?]'}
        trusts_callers: true
    bad:
      - order.send(params[:action_name])
    good:
      - order.send(params[:event]) if %w[ship cancel].include?(params[:event])

  - id: ruby.code.constant
    family: code
    cwe: 470
    severity: medium
    status: shadow
    message: Untrusted input chooses the class that is used.
    advice: Look the name up in a fixed list.
    sinks:
      - api: ["~.const_get(0)", "~.{constantize,safe_constantize}(this)"]
        trusts_callers: true
    bad:
      - params[:type].constantize.new
    good:
      - params[:type].constantize.new if %w[Order Refund].include?(params[:type])

  - id: ruby.path.files
    family: path
    sinks:
      - "{File,IO}.{read,readlines,binread,write,binwrite,foreach,sysopen}(0)"
      - File.{open,delete,unlink,truncate}(0)
      - File(0)
      - File.{rename,symlink,link}(0, 1)
      - Dir.{glob,entries,children,each_child,foreach,open,mkdir,rmdir,delete,chdir}(0)
      - FileUtils.{rm,rm_f,rm_r,rm_rf,remove,remove_dir,remove_entry,remove_entry_secure,rmdir,mkdir,mkdir_p,mkpath,makedirs,touch}(0)
      - FileUtils.{cp,cp_r,copy,copy_file,copy_entry,mv,move,ln,ln_s,ln_sf,install}(0, 1)
      - Pathname.**.{read,binread,readlines,write,binwrite,open,delete,unlink,rmtree,mkpath,children}(this)
      - ~.{self,Kernel}.{open,load,require}(0.<text>)
      - "{CSV,YAML,Psych}.{read,foreach,open,load_file}(0)"
      - Zip.**.extract(last)
    bad:
      - File.read(File.join("reports", params[:name]))
      - 'Zip::File.open("upload.zip") { |zip| zip.each { |entry| entry.extract("out/#{entry.name}") } }'
    good:
      - File.read(File.join("reports", File.basename(params[:name])))

  - id: ruby.deserialization.objects
    family: deserialization
    sinks:
      - Marshal.{load,restore}(0)
      - "{YAML,Psych}.{load,unsafe_load,load_stream,load_documents}(0)"
      - api: ["Oj.{load,object_load}(0)"]
        unless: {mode: "strict|compat|json|null"}
      - JSON.{load,unsafe_load,restore}(0)
      - Ox.parse_obj(0)
    bad:
      - Marshal.load(Base64.decode64(cookies[:cart]))
    good:
      - YAML.safe_load(params[:settings])
