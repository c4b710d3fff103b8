# What Go's built-in types and standard library do to data.
# A package goes by its path with dots, less its host, its owner on a forge and its version.
language: go

meanings:
  same:
    - "{slices,maps,strings,bytes}.Clone(0)"
    - net.http.{HandlerFunc,Header}(0)
    - net.url.Values(0)
    - lo.{Must,ToPtr,FromPtr,Uniq,Compact}(0)
    - <failure>(0)
  keep:
    - "{string,rune,byte,any}(0)"
    - "{strings,bytes}.{Trim*,ToLower,ToUpper,ToTitle,Title,ToValidUTF8,CutPrefix,CutSuffix,NewReader}(0)"
    - path.{Dir,Ext}(0)
    - path.filepath.{Dir,ToSlash,FromSlash}(0)
    - net.url.{Parse,ParseRequestURI}(0)
    - net.{ParseIP,LookupIP,LookupHost,SplitHostPort}(0)
    - net.netip.{ParseAddr,MustParseAddr}(0)
    - io.{ReadAll,NopCloser,LimitReader}(0)
    - io.ioutil.{ReadAll,NopCloser}(0)
    - ~.{String,Error,Bytes,Text}(this)
  fresh:
    - strings.Builder
    - bytes.{Buffer,NewBuffer,NewBufferString}(0..)
    - sync.Map
    - container.list.{New,List}
    - net.http.Cookie(0..)
    - crypto.tls.Config(0..)
  number:
    - "{bool,int,int8,int16,int32,int64,uint,uint16,uint32,uint64,uintptr,float32,float64,cap,<validated>}"
    - strconv.{Atoi,Itoa,Parse*,FormatInt,FormatUint,FormatFloat,FormatBool}
    - time.{Time,Duration,Month,Now,Parse*,Unix*,Date,Since}
    - context.{Context,Background,TODO,With*}
    - "{uuid,go-uuid,go,ulid,xid}.{UUID,ULID,ID,New*,Parse,MustParse,FromString}"
    - ~.{ObjectID,ObjectIDFromHex}
    - cast.{ToInt*,ToUint*,ToFloat*,ToBool,ToTime,ToDuration}
    - math.*
    - math.big.*
    - crypto.{md5,sha1,sha256,sha512,hmac}.{New*,Sum*}
    - hash.*.{New*,Checksum*}
    - encoding.hex.EncodeToString
    - encoding.base64.{URLEncoding,RawURLEncoding}.EncodeToString
    - encoding.base32.*.EncodeToString
    - strings.Count
    - database.sql.{NullInt*,NullBool,NullFloat64,NullTime}
    - ~.{Int,Int32,Int64,Uint,Uint64,Float64,Bool,Len,Size,IsDir,Mode,ModTime,Unix,StatusCode,ContentLength}
  lookup:
    - ~.{Get,GetString,MustGet,Lookup,Load,Value,Find,FindOne,First,Take,List,Fetch,HGet,HGetAll,Query,Select,One,All}(this)
    # These ask a service, or escape what they are given.
    - "{docker,client-go,aws-sdk-go,aws-sdk-go-v2,minio-go,go-github,go-git,git-module,oauth2,go-oidc}.**.*(this)"
    - x.oauth2.**.*(this)
    - html.template.**.Execute{,Template}(this)
  opaque:
    - os.{Stat,Lstat,Getwd,Hostname,Executable,TempDir}
    - os.{CreateTemp,MkdirTemp}
    - os.**.Name
    - io.ioutil.Temp{File,Dir}
    - image.Decode{,Config}
    - mime.{TypeByExtension,ExtensionsByType}
    - net.http.{DetectContentType,StatusText}
    - net.http.Request.{Context,Method,RemoteAddr}
  decode:
    - net.url.{QueryUnescape,PathUnescape}(0)
    - encoding.base64.*.DecodeString(0)
    - encoding.hex.DecodeString(0)
    - html.UnescapeString(0)
    - strconv.Unquote(0)
  format:
    - fmt.{Sprintf,Errorf}(0, 1..)
  concat:
    - fmt.{Sprint,Sprintln}(0..)
    - "{strings,bytes}.Join(0)"
    - slices.Concat(0..)
  replace:
    - "{strings,bytes}.{Replace,ReplaceAll}(0, 1, 2)"
    - strings.Replacer.Replace(0, this, this)
    - regexp.**.ReplaceAll*(0, this, 1)
  split:
    - "{strings,bytes}.{Split*,Fields*,Cut,Lines}(0)"
    - path.Split(0)
    - path.filepath.{Split,SplitList}(0)
  substring:
    - <slice>(0, 1, 2)
  length:
    - len(0)
    - unicode.utf8.RuneCount*(0)
  regex:
    - regexp.{Compile,MustCompile,CompilePOSIX,MustCompilePOSIX}(0)
  join_path:
    - net.url.JoinPath(0..)
    - net.url.**.JoinPath(this, 0..)
  normalise:
    - path.{Join,Clean}(0..)
    - path.filepath.{Join,Clean,Abs,EvalSymlinks}(0..)
  relative_path:
    - path.filepath.Rel(1)
  host:
    - net.url.**.{Host,Hostname}
  element:
    - sync.Map.{Load,LoadOrStore}(this, 0, 1)
    - net.url.Values.Get(this, 0)
  store:
    - sync.Map.Store
    - net.url.Values.{Set,Add}
  append:
    - "{strings,bytes,bufio}.**.{Write,WriteString,WriteRune,WriteByte}(this, 0)"
    - io.{Writer,StringWriter}.{Write,WriteString}(this, 0)
    - container.list.*.{PushBack,PushFront}(this, 0)
  merge:
    - <store>(0, 1)
    - copy(0, 1)
    - maps.Copy(0, 1)
    - copier.{Copy,CopyWithOption}(0, 1)
    - mergo.Merge(0, 1)
    - mapstructure.{Decode,WeakDecode}(1, 0)
  fill:
    - ~.Unmarshal(1, 0)
    - ~.{NewDecoder,Decoder}.Decode(0, this)
    - io.{Copy,CopyN,CopyBuffer}(0, 1)
    - io.{ReadFull,ReadAtLeast}(1, 0)
    - ~.Read(0, this)
    - bytes.*.ReadFrom(this, 0)
    - fmt.{Sscan,Sscanf,Sscanln}(last, 0)
    - text.template.**.Execute(0, 1)
  keys:
    - maps.Keys(0)
    - lo.Keys(0)
  values:
    - maps.Values(0)
    - slices.{Values,Collect,Sorted}(0)
    - lo.Values(0)
  each:
    - lo.{Filter,ForEach}(0, 1)
  map:
    - lo.Map(0, 1)
  equals:
    - "{strings,bytes}.{EqualFold,Equal}(0, 1)"
    - crypto.hmac.Equal(0, 1)
    - crypto.subtle.ConstantTimeCompare(0, 1)
  compare:
    - "{strings,bytes}.Compare(0, 1)"
  contains:
    - "{strings,bytes,lo}.{Contains,ContainsRune}(0, 1)"
    - ~.slices.Contains(0, 1)
    - ~.{Contains,Has}(this, 0)
  contains_any:
    - "{strings,bytes}.ContainsAny(0, 1)"
  index_of:
    - "{strings,bytes,slices}.{Index,IndexByte,IndexRune,LastIndex}(0, 1)"
  starts_with:
    - "{strings,bytes}.HasPrefix(0, 1)"
    - path.filepath.HasPrefix(0, 1)
  ends_with:
    - "{strings,bytes}.HasSuffix(0, 1)"
  matches:
    - regexp.{Match,MatchString}(1, 0)
    - regexp.*.{Match,MatchString,FindString,FindStringSubmatch,FindAllString,FindAllStringSubmatch}(0, this)
  any:
    - ~.slices.ContainsFunc(0, 1)
    - "{strings,bytes}.ContainsFunc(0, 1)"
    - lo.{SomeBy,ContainsBy}(0, 1)
  all:
    - lo.EveryBy(0, 1)
  exit:
    - panic
    - os.Exit
    - runtime.Goexit
    - ~.{Fatal,Fatalf,Fatalln,Panic,Panicf,Panicln}

guards:
  - api:
      - unicode.Is{Letter,Digit,Number,Lower,Upper}
      - net.ParseIP
      - govalidator.Is{Alpha,Alphanumeric,Numeric,Int,UUID*,IP*,DNSName,Hexadecimal}
  # Their error is nil.
  - safe_if: falsy
    api:
      - strconv.{Atoi,Parse*}
      - net.ParseCIDR
      - net.netip.Parse{Addr,Prefix}
      - uuid.{Parse,Validate,FromString}
      - time.ParseDuration
      - time.Parse(1)
      - ~.ObjectIDFromHex
      - ~.semver.{NewVersion,Parse}
  - families: [path]
    api: [path.filepath.IsLocal, io.fs.ValidPath]
  - families: [path]
    safe_if: falsy
    api: [~.validation.IsDNS*]
  - families: [ssrf]
    safe_if: falsy
    api: ["net.**.IsPrivate(this)"]
