# What Python's built-in types and standard library do to data.
language: python

meanings:
  same:
    - ~.copy
    - copy.{copy,deepcopy}(0)
    - typing.cast(1)
    - functools.{partial,wraps,lru_cache,cache}(0)
    - asyncio.{wait_for,shield,create_task,ensure_future,run}(0)
    - "{iter,sorted,reversed}(0)"
  keep:
    - ~.{strip,lstrip,rstrip,lower,upper,casefold,title,encode,decode,as_posix,expanduser,removeprefix,removesuffix}(this)
    - "{str,bytes,bytearray,unicode}(0)"
    - os.{fspath,fsdecode,fsencode}(0)
    - os.path.{normcase,expanduser,dirname}(0)
    - urllib.parse.{urlparse,urlsplit}(0)
  fresh:
    - "{list,dict,set,tuple,frozenset}(0..)"
    - collections.{OrderedDict,defaultdict,deque,Counter}(0..)
    - io.{StringIO,BytesIO}(0..)
    - configparser.{ConfigParser,RawConfigParser}
  number:
    - "{int,float,bool,complex,hash,id,ord,abs,round,sum,range,isinstance,hasattr,callable,type}"
    - decimal.Decimal
    - uuid.{UUID,uuid1,uuid3,uuid4,uuid5}
    - datetime.{date,datetime,time,timedelta}
    - datetime.**.{strptime,fromisoformat,fromtimestamp,now,today,utcnow}
    - enum.{Enum,IntEnum,StrEnum,Flag}
    - ~.{count,hexdigest,digest,hex,exists,is_file,is_dir}
    - os.path.{exists,isfile,isdir,isabs,getsize,getmtime}
  lookup:
    - ~.{filter,filter_by,exclude,get_or_create,first,one,one_or_none,all,find_one,scalar,scalars,fetchone,fetchall}(this)
    - ~.{objects,query,session}.get(this)
    - ~.get_*(this)
  decode:
    - urllib.parse.{unquote,unquote_plus,unquote_to_bytes}(0)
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
    - ~.{split,rsplit,splitlines,partition,rpartition}(this)
    - re.split(1)
  substring:
    - ~.<slice>
  length:
    - len(0)
  regex:
    - re.compile(0)
  join_path:
    - os.path.join(0..)
    - posixpath.join(0..)
    - pathlib.{Path,PurePath,PosixPath,PurePosixPath}(0..)
    - ~.joinpath
  normalise:
    - os.path.{normpath,abspath,realpath}(0)
    - posixpath.normpath(0)
    - ~.resolve(this)
  relative_path:
    - os.path.relpath(0)
  common_prefix:
    - os.path.{commonpath,commonprefix}(0)
  parents:
    - ~.parents
  host:
    - ~.{netloc,hostname,host}
  element:
    - ~.{get,getlist,getvalue,read}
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
    - ~.items
  numbered:
    - enumerate(0)
  each:
    - filter(1, 0)
  map:
    - map(1, 0)
  reduce:
    - functools.reduce(1, 0, 2)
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
    - re.search(1, 0)
    - ~.search(0, this)
  any:
    - any(0)
  all:
    - all(0)
  exit:
    - sys.exit
    - "{exit,quit}"
    - os.{_exit,abort}

guards:
  - api:
      - ~.{isalnum,isalpha,isdigit,isdecimal,isnumeric,isidentifier}(this)
  - safe_if: returns
    api:
      - "{int,float}(0)"
      - uuid.UUID(0)
