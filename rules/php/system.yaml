# Processes, code, files, archives and serialisers in PHP itself, Symfony Process and Filesystem, and Flysystem.
# `include` stands for `require` too, `shell_exec` for backticks, and `<callable>` for calling what a value names.
language: php

sources:
  - kind: archive
    families: [path]
    api:
      - ZipArchive.{getNameIndex,statIndex}
      - zip_entry_name
      - "{PclZip,Archive_Tar}.listContent"
      - RarArchive.**.getName
  - kind: files
    api: [file, fgetcsv, parse_ini_file, file_get_contents]
  - kind: programs
    api: [shell_exec, exec, Symfony.Component.Process.Process.**.getOutput]

sanitisers:
  - families: [command]
    api: [escapeshellarg, escapeshellcmd, ~.ProcessUtils.escapeArgument, ~.ProcessExecutor.escape]
  - families: [path, ssrf]
    api:
      - basename
      - pathinfo.{basename,filename,extension}
      - ~.{getBasename,getExtension,getClientOriginalExtension,guessExtension,hashName}
  - families: [code]
    api: [var_export]
  - families: [deserialization]
    api: [serialize]

meanings:
  normalise:
    - Symfony.Component.Filesystem.Path.{canonicalize,makeAbsolute,join}(0..)
  starts_with:
    - Symfony.Component.Filesystem.Path.isBasePath(1, 0)

rules:
  - id: php.command.shell
    family: command
    sinks:
      - "{exec,shell_exec,system,passthru,popen,pcntl_exec,expect_popen}(0|$command)"
      - proc_open(0.<text>|$command.<text>)
      - ssh2_exec(1)
      - "{mail,mb_send_mail}(4)"
      - Symfony.Component.Process.Process(0.<text>)
      - Symfony.Component.Process.Process.{fromShellCommandline,setCommandLine}(0)
      - Illuminate.Support.Facades.Process.**.{run,start}(0.<text>)
      - "{phpseclib,phpseclib3}.Net.SSH2.exec(0)"
      - React.ChildProcess.Process(0)
    bad:
      - <?php system('ping -c 1 ' . $_GET['host']);
    good:
      - <?php system('ping -c 1 ' . escapeshellarg($_GET['host']));

  - id: php.code.eval
    family: code
    sinks:
      - eval(0)
      - create_function(0, 1)
      - Symfony.Component.ExpressionLanguage.ExpressionLanguage.evaluate(0)
    bad:
      - <?php eval('return ' . $_POST['formula'] . ';');
    good:
      - <?php eval('return ' . (int) $_POST['formula'] . ';');

  - id: php.code.callable
    family: code
    cwe: 470
    message: Untrusted input chooses the function that is called.
    advice: Look the function up in a fixed table.
    sinks:
      - api: [<callable>(0.<text>)]
        trusts_callers: true
    bad:
      - <?php call_user_func($_GET['action']);
    good:
      - <?php call_user_func(['list' => 'show_list'][$_GET['action']]);

  - id: php.path.include
    family: path
    cwe: 98
    severity: critical
    message: Untrusted input chooses a file that is run as code.
    sinks:
      - include(0)
    bad:
      - <?php include 'pages/' . $_GET['page'] . '.php';
    good:
      - <?php if (in_array($_GET['page'], ['home', 'about'])) include 'pages/' . $_GET['page'] . '.php';

  - id: php.path.files
    family: path
    sinks:
      - api: ["{file_get_contents,fopen,readfile,file}(0|$filename)"]
        unless: {0: "(https?|ftp|data|php)://.*"}
      - "{file_put_contents,unlink,rmdir,mkdir,touch,chmod,chown,opendir,scandir,glob}(0|$filename)"
      - "{highlight_file,show_source,parse_ini_file,gzopen,gzfile,readgzfile,simplexml_load_file,SplFileObject}(0)"
      - "{copy,rename,symlink,link}(0, 1)"
      - "{move_uploaded_file,imagepng,imagejpeg,imagegif,imagewebp}(1)"
      - "{ZipArchive,PharData,Phar}.{extractTo,addFile}(0)"
      - Symfony.Component.Filesystem.Filesystem.{remove,mkdir,touch,dumpFile,appendToFile,readFile}(0)
      - Symfony.Component.Filesystem.Filesystem.{copy,rename,mirror,symlink}(0, 1)
      - Symfony.Component.HttpFoundation.BinaryFileResponse(0)
      - ~.moveTo(0)
    bad:
      - <?php readfile('/srv/reports/' . $_GET['name']);
    good:
      - <?php readfile('/srv/reports/' . basename($_GET['name']));

  - id: php.deserialization.unserialize
    family: deserialization
    sinks:
      - api: [unserialize(0)]
        unless: {1.allowed_classes: "false"}
      - "{igbinary_unserialize,maybe_unserialize,wddx_deserialize}(0)"
      - api: [Symfony.Component.Yaml.Yaml.parse(0)]
        when: {1: ".*PARSE_OBJECT"}
    bad:
      - <?php $cart = unserialize(base64_decode($_COOKIE['cart']));
    good:
      - <?php $cart = unserialize($_COOKIE['cart'], ['allowed_classes' => false]);
