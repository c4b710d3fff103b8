# Node's core modules, the packages that wrap them, and their like in Deno and Bun.
language: javascript

aliases:
  fs:
    - fs.promises
    - "{fs-extra,graceful-fs,fs-promise,original-fs}"
    - mz.fs
    - ?.{fs,fse}
  child_process: ["{child-process-promise,promisify-child-process}", mz.child_process]
  shelljs: ["?.{shell,shelljs}"]

sources:
  - kind: argv
    api: [process.argv, Deno.args, Bun.argv, "{yargs,optimist}.**.argv", "commander.**.{opts,args}"]
  - kind: env
    api: ["{process,Bun,Deno}.env"]
  - kind: files
    api:
      - fs.{readFile,readFileSync,readJson,readJsonSync,createReadStream}
      - fs.readFile.$1
      - process.stdin
  - kind: programs
    api: ["child_process.{execSync,execFileSync}", "child_process.{exec,execFile}.$1", child_process.*.stdout]
  # Whoever can upload or share a file chooses its name.
  - kind: stored
    families: [xss]
    api: ["fs.{readdir,readdirSync}", fs.readdir.$1]
  - kind: message
    api:
      - "{net,tls}.createServer.$0.{on,once}.data.$0"
      - net.Socket.{on,once}.data.$0
      - dgram.createSocket.on.message.$0

sanitisers:
  - families: [path]
    api: ["path.{basename,extname}", "{sanitize-filename,filenamify,resolve-path,slugify}"]
  - families: [command]
    api:
      - "{shell-escape,any-shell-escape,shellescape}"
      - "{shell-quote,shlex,shescape,shellwords}.**.{quote,quoteAll,escape,escapeAll,join}"

guards:
  - families: [path]
    api: ["{path-is-inside,is-path-inside}"]
  - api: ["net.{isIP,isIPv4,isIPv6}"]
    families: [command, sql, code, path, xss]

rules:
  - id: javascript.command.shell
    family: command
    sinks:
      - child_process.{exec,execSync,execAsync}
      - shelljs.exec
      # As `shelljs/global` defines it.
      - exec
      - execa.{shell,shellSync,command,commandSync,execaCommand,execaCommandSync}
      - "{sync-exec,exec-sh,execSync}"
      - "{sudo-prompt,execSync,actions}.**.exec"
      - node-cmd.{run,runSync,get}
      - "{ssh2,node-ssh}.**.{exec,execCommand}"
      - api: &spawners
          - child_process.{spawn,spawnSync,execFile,execFileSync}(0, 1.*)
          - "{execa,cross-spawn}(0, 1.*)"
          - "{execa,cross-spawn}.{execa,execaSync,spawn,sync}(0, 1.*)"
        when: {1.shell|2.shell: "true|.*sh"}
      - api: *spawners
        when: {"0": '(.*/)?(ba|da|z|k)?sh|(cmd|powershell|pwsh)(\.exe)?', "1.0|1.1|1.2": "[-/](l?c|command)"}
    bad: ["exports.ping = (req) => require('child_process').exec(`ping ${req.query.host}`);"]
    good: ["exports.ping = (req) => require('child_process').execFile('ping', [req.query.host]);"]
  - id: javascript.command.program
    family: command
    message: Untrusted input chooses the program that is run.
    sinks:
      - trusts_callers: true
        api:
          - child_process.{spawn,spawnSync,execFile,execFileSync,fork}
          - "{execa,cross-spawn}"
          - "{execa,cross-spawn,node-pty}.{execa,execaSync,spawn,sync}"
          - Bun.{spawn,spawnSync}(0.0)
          - Deno.Command
    bad: ["exports.run = (req) => require('child_process').spawn(req.query.tool, ['-v']);"]
    good: ["exports.run = (req) => require('child_process').spawn('git', ['log', req.query.ref]);"]
  - id: javascript.code.vm
    family: code
    sinks:
      - vm.{runInContext,runInNewContext,runInThisContext,compileFunction,Script,createScript,SourceTextModule}
      - vm2.{VM,NodeVM}.run
      - "{safe-eval,safer-eval,node-eval,require-from-string}"
      - module._compile
    bad: ["exports.run = (req) => require('vm').runInNewContext(req.body.code, {});"]
    good: ["exports.run = (req) => require('vm').runInNewContext('x + 1', { x: req.body.x });"]
  - id: javascript.path.files
    family: path
    sinks:
      - fs.{readFile,writeFile,appendFile,open,opendir,readdir,readlink,truncate,unlink,rm,rmdir,mkdir}{,Sync,Async}
      - fs.{stat,lstat,exists,access,chmod,chown,utimes}{,Sync}
      - fs.{createReadStream,createWriteStream}
      - fs.{rename,copyFile,cp,link,copy,move,ensureLink}{,Sync}(0, 1)
      - fs.{symlink,ensureSymlink}{,Sync}(1)
      - fs.{remove,emptyDir,ensureDir,ensureFile,mkdirp,mkdirs,outputFile,outputJson,readJson,writeJson}{,Sync}
      - "{rimraf,mkdirp,del,make-dir,write-file-atomic}"
      - "{rimraf,mkdirp,del,make-dir,write-file-atomic}.{sync,rimraf,mkdirp}"
      - jsonfile.{readFile,writeFile}{,Sync}
      - shelljs.{cat,cp,mv,rm,ls,mkdir}(0..)
      - Deno.{readFile,readTextFile,writeFile,writeTextFile,open,remove,readDir}{,Sync}
      - Bun.{file,write}
    bad: ["exports.get = (req) => require('fs').readFileSync('files/' + req.query.name);"]
    good: ["exports.get = (req) => require('fs').readFileSync('files/' + require('path').basename(req.query.name));"]
  - id: javascript.path.module
    family: path
    message: Untrusted input chooses the module that is loaded and run.
    sinks: ["{require,import}"]
    bad: ["exports.load = (req) => require('./plugins/' + req.query.name);"]
    good: ["exports.load = (req) => require(req.query.old ? './v1' : './v2');"]
