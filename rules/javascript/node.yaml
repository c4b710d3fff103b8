# Node's core modules.
language: javascript

aliases:
  http.IncomingMessage:
    - "?.{req,request}"
    - "{http,https}.createServer.$0"
  http.ServerResponse:
    - "?.{res,response}"
    - "{http,https}.createServer.$1"

sources:
  - api:
      - http.IncomingMessage.{url,headers,query,params,body,cookies}

rules:
  - id: javascript.command.shell
    family: command
    sinks:
      - child_process.{exec,execSync}
  - id: javascript.path.files
    family: path
    sinks:
      - fs.**.{readFile,readFileSync,createReadStream,writeFile,writeFileSync,createWriteStream}
  - id: javascript.prototype.computed-key
    family: prototype
    sinks:
      - ~.[]=
