# What Python's built-in types and standard library do to data.
language: python

aliases:
  pathlib.Path:
    - pathlib.{PurePath,PosixPath,PurePosixPath,WindowsPath,PureWindowsPath}
    - "{anyio,trio,aiopath}.{Path,AsyncPath}"
  # A path, however it was made.
  pathlib.Object:
    - pathlib.Path
    - pathlib.Object.{resolve,absolute,expanduser,parent,cwd,home,with_name,with_suffix,relative_to}
    - ~.joinpath
  os.path: [posixpath, ntpath, aiofiles.os.path]
  urllib.parse: [six.moves.urllib.parse, six.moves.urllib_parse, urlparse, werkzeug.urls]
  re: [regex, re2]
  json: [simplejson, ujson, orjson, flask.json]

meanings:
  same:
    - ~.copy(this)
    - copy.{copy,deepcopy}(0)
    - typing.cast(1)
    - functools.{wraps,lru_cache,cache}(0)
    - asyncio.{wait_for,shield,create_task,ensure_future,run}(0)
    - asgiref.sync.{sync_to_async,async_to_sync}(0)
    - contextlib.{closing,aclosing}(0)
    - ~.enter{,_async}_context(0)
    - dataclasses.asdict(0)
    - ~.{model_dump,model_copy}(this)
    - "{iter,sorted,reversed,vars,staticmethod,classmethod}(0)"
  keep:
    - ~.{strip,lstrip,rstrip,lower,upper,casefold,title,capitalize,encode,decode,removeprefix,removesuffix}(this)
    - ~.{as_posix,expanduser,absolute,geturl}(this)
    - "{str,bytes,bytearray,unicode}(0)"
    - os.{fspath,fsdecode,fsencode}(0)
    - os.path.{normcase,expanduser,dirname}(0)
    - textwrap.dedent(0)
    - urllib.parse.{urlparse,urlsplit,url_parse}(0|url)
    - tornado.httputil.url_concat(0)
    - urllib.parse.{urlparse,urlsplit}._replace(this|scheme|netloc|path)
    - urllib3.util.**.parse_url(0)
    - "{yarl,httpx}.URL(0)"
  fresh:
    - "{list,dict,set,tuple,frozenset}(0..)"
    - collections.{OrderedDict,defaultdict,deque,Counter}(0..)
    - types.SimpleNamespace(0..)
    - io.{StringIO,BytesIO}(0..)
    - configparser.{ConfigParser,RawConfigParser}
  number:
    - "{int,float,bool,complex,hash,id,ord,hex,abs,round,sum,range,hasattr,callable,type}"
    - decimal.Decimal
    - uuid.{UUID,uuid1,uuid3,uuid4,uuid5}
    - datetime.{date,datetime,time,timedelta}
    - datetime.**.{strptime,fromisoformat,fromtimestamp,now,today,utcnow}
    - dateutil.parser.{parse,isoparse}
    - enum.{Enum,IntEnum,StrEnum,Flag}
    - pydantic.{UUID4,PositiveInt,NonNegativeInt,StrictInt,StrictBool,conint,confloat}
    - bson.**.ObjectId
    - hashlib.{md5,sha1,sha224,sha256,sha384,sha512,blake2b,blake2s,new}
    - ~.{__instancecheck__,hexdigest,isoformat,is_file,is_dir}
    - os.path.{exists,isfile,isdir,isabs,getsize,getmtime}
  opaque:
    - tempfile.{mkdtemp,gettempdir,TemporaryDirectory}
    - ~.{getLogger,fetchall,fetchone,fetchmany}
    # The front end lowers these as the calls that they make.
    - asyncio.to_thread
    - ~.{run_in_executor,run_in_threadpool,add_task}
    - "{threading,multiprocessing}.{Thread,Process}"
  lookup:
    - ~.{filter,filter_by,where,exclude,get_or_create,update_or_create,first,one,one_or_none,all,find_one,scalar,scalars}(this)
    - ~.{objects,query,session,cache}.get(this)
    - ~.get_*(this)
  decode:
    - urllib.parse.{unquote,unquote_plus,unquote_to_bytes,url_unquote}(0)
    - base64.{b64decode,urlsafe_b64decode,standard_b64decode,decodebytes}(0)
    - html.unescape(0)
  format:
    - ~.format(this, 0..)
  concat:
    - ~.join(0)
  replace:
    - ~.replace(this, 0, 1)
    - re.sub(2|string, 0|pattern, 1|repl)
    - ~.sub(1, this, 0)
  split:
    - ~.split(this, 0)
    - ~.{rsplit,rpartition}(this, 0, this)
    - ~.{splitlines,partition}(this)
    - re.split(1)
    - shlex.split(0)
    - os.path.{split,splitext}(0)
  substring:
    - ~.<slice>
  length:
    - len(0)
  regex:
    - re.compile(0)
  join_path:
    - os.path.join(0..)
    - pathlib.Path(0..)
    - ~.joinpath
  normalise:
    - os.path.{normpath,abspath,realpath}(0)
    - ~.resolve(this)
  relative_path:
    - os.path.relpath(0)
  common_prefix:
    - os.path.{commonpath,commonprefix}(0)
  parents:
    - ~.parents
    - pathlib.Object.parent
  host:
    - ~.{netloc,hostname,host}
  element:
    - ~.{get,getlist,getall,getone,getvalue,read}
    - next(0)
    - configparser.{ConfigParser,RawConfigParser}.get(this, 1)
  store:
    - ~.{setdefault,__setitem__}
    - configparser.{ConfigParser,RawConfigParser}.set(this, 1, 2)
  append:
    - ~.{append,add,write,put,put_nowait}(this, 0)
  remove:
    - ~.pop
  merge:
    - ~.{update,extend}(this, 0..)
  fill:
    - ~.{insert,appendleft,writelines}(this, last)
  keys:
    - ~.keys
  values:
    - ~.values(this)
  entries:
    - ~.{items,iteritems}
  numbered:
    - enumerate(0)
  filter:
    - filter(1, 0)
  map:
    - map(1, 0)
  reduce:
    - functools.reduce(1, 0, 2)
  equals:
    - "{hmac,secrets}.compare_digest(0, 1)"
  contains:
    - ~.issubset(0, this)
    - ~.issuperset(this, 0)
  index_of:
    - ~.{find,rfind}
  starts_with:
    - ~.{startswith,is_relative_to}
  require_start:
    - ~.relative_to
  ends_with:
    - ~.endswith
  matches_whole:
    - re.fullmatch(1, 0)
    - ~.fullmatch(0, this)
  matches_start:
    - re.match(1, 0)
    - ~.match(0, this)
  matches:
    - re.{search,findall}(1, 0)
    - ~.search(0, this)
  any:
    - any(0)
  all:
    - all(0)
  exit:
    - sys.exit
    - "{exit,quit}"
    - os.{_exit,abort}

sources:
  - kind: argv
    api:
      - sys.argv
      - "{argparse,optparse}.*Parser.parse_{,known_}args"
      - click.{command,argument,option}.$*
      - typer.Typer.command.$*
  - kind: env
    api: [os.environ, os.getenv]
  - kind: files
    api: [open, io.open, sys.stdin, input, fileinput.input, "~.read_{text,bytes}"]
  - kind: programs
    api: [os.popen, "subprocess.{run,Popen,check_output,getoutput,getstatusoutput}"]

sanitisers:
  - api:
      - urllib.parse.urlencode
      - binascii.{hexlify,b2a_hex}
  - families: [xss, sql, command, code, ldap, xpath]
    api: ["urllib.parse.{quote,quote_plus,url_quote}"]
  - families: [path, redirect]
    api: [urllib.parse.quote_plus]
  - families: [path, redirect]
    api: [urllib.parse.quote]
    when: {1|safe: ""}
  - families: [xss, sql, command, code, path, redirect, ssrf, ldap, xpath]
    api: ["~.slugify"]

guards:
  - api:
      - ~.{isalnum,isalpha,isdigit,isdecimal,isnumeric,isidentifier}(this)
      - "{int,float,bool}.__instancecheck__"
  - safe_if: returns
    api:
      - "{int,float}(0)"
      - uuid.UUID(0)
      - datetime.**.{strptime,fromisoformat}(0)
  - families: [sql, command, code, path, xss]
    safe_if: returns
    api: ["ipaddress.{ip_address,ip_network,IPv4Address}(0)"]
