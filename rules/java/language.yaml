# What the JDK's strings, collections, paths and URLs do to data, and the common utilities that mirror them.
language: java

aliases:
  java.lang.String: [<text>]
  java.io.File:
    - java.io.File.{getParentFile,getCanonicalFile,getAbsoluteFile}
    - ~.toFile
    - org.apache.commons.io.FileUtils.getFile
  java.nio.file.Path:
    - java.nio.file.Path.{of,resolve,resolveSibling,normalize,toAbsolutePath,toRealPath,getParent}
    - java.nio.file.Paths.get
    - java.nio.file.FileSystem{,s}.**.getPath
    - ~.toPath
  java.net.URL: [~.toURL]
  java.net.URI: [java.net.URI.create, ~.toURI]
  java.lang.StringBuilder: [java.lang.StringBuffer, java.lang.StringBuilder.append]
  java.util.regex.Matcher: [~.matcher]

meanings:
  same:
    - ~.{clone,iterator,listIterator,stream,parallelStream,elements,toArray,toList,sorted,distinct,limit}(this)
    - java.util.Objects.requireNonNull(0)
    - ~.{then,thenReturn,thenMany}(0)
    - reactor.core.publisher.Mono.{just,justOrEmpty}(0)
    - java.util.Collections.{unmodifiable*,synchronized*,list,enumeration}(0)
    - java.util.Arrays.{stream,copyOf}(0)
    - com.google.common.base.Preconditions.checkNotNull(0)
  keep:
    - ~.{toString,trim,strip,stripLeading,stripTrailing,toLowerCase,toUpperCase,intern,getBytes,toCharArray,chars}(this)
    - ~.{toFile,toPath,toAbsolutePath,getAbsolutePath,getAbsoluteFile,getParent,getParentFile,toURI,toURL,toUri}(this)
    - java.io.File.getPath(this)
    - java.lang.String(0)
    - java.lang.String.{valueOf,copyValueOf}(0)
    - java.util.Objects.{toString,requireNonNullElse}(0..)
    - java.net.{URL,URI}(0..)
    - java.net.URI.create(0)
    - java.net.URI.{resolve,normalize}(this, 0)
    - ~.{StringUtils,Strings}.{trim*,strip*,lowerCase,upperCase,default*,nullToEmpty,emptyToNull,removeStart,removeEnd}(0)
    - ~.FilenameUtils.separatorsTo*(0)
    # A static helper's result is made of its arguments.
    - ~.*{Util,Utils}.{get*,find*,delete*}(0..)
    - ~.{*Mapper,MapperFacade}.map(0)
    - ~.{JSON,JSONObject,JsonPath}.{parse*,read}(0)
  fresh:
    - java.util.{*List,*Set,*Map,ArrayDeque,Vector,Stack,Hashtable,Properties}(0..)
    - java.util.concurrent.{*Map,*List,*Queue,*Deque}(0..)
    - java.util.concurrent.atomic.AtomicReference(0..)
    - java.util.{List,Set,Map,Optional}.{of,copyOf,ofNullable}(0..)
    - java.util.Arrays.asList(0..)
    - java.util.Collections.{singleton*,empty*}(0..)
    - java.util.stream.Stream.of(0..)
    - java.lang.StringBuilder(0..)
    - com.google.common.collect.{Immutable*,Lists,Sets,Maps}.{of,copyOf,new*}(0..)
  number:
    - java.lang.{Number,Integer,Long,Short,Double,Float,Boolean,Enum}
    - java.lang.{Integer,Long,Short,Double,Float,Boolean,Math}.*
    - java.lang.Enum.{valueOf,name,values}
    - java.math.{BigDecimal,BigInteger}
    - java.util.{UUID,Date,Calendar}
    - java.util.UUID.{fromString,randomUUID,nameUUIDFromBytes}
    - java.sql.{Date,Time,Timestamp}
    - java.time.{Instant,Duration,Local*,*DateTime}
    - java.time.*.parse
    - java.text.{*DateFormat,NumberFormat,DecimalFormat}.{parse,format}
    - ~.{hashCode,ordinal,intValue,longValue,getClass,getInt,getInteger,getLong,getBoolean,getDouble,getIntValue,getLongValue,asInt,asLong,getSize,count,exists,isFile,isDirectory,lastModified}
    - ~.{digest,doFinal,md5Hex,sha1Hex,sha256Hex,sha512Hex,md5DigestAsHex,encodeHexString,formatHex,hashString,hashBytes}
    - ~.{NumberUtils,Ints,Longs}.*
    - ~.Convert.to{Int,Long,Bool}*
  opaque:
    - java.lang.System.getProperty
    - ~.{createTempFile,createTempDirectory,getContentLength,probeContentType,getMimeType}
  lookup:
    - ~.{get*,find*,select*,count*,delete*,lookup*}(this)
    - ~.{?,*Repository,*Mapper,*Dao,*DAO,*Service,*ServiceImpl}.{list*,page,query*,load*,search*,fetch*}(this)
  setting:
    - java.util.Properties.getProperty(0, 1)
  decode:
    - ~.{URLDecoder,UriUtils,URIDecoder,URLUtil,Base64,Hex}.**.decode*(0)
    - java.util.Base64.Decoder.decode(0)
    - ~.StringEscapeUtils.unescape*(0)
    - ~.HtmlUtils.htmlUnescape(0)
  format:
    - java.lang.String.format(0, 1..)
    - java.text.MessageFormat.format(0, 1..)
    - ~.StrUtil.format(0, 1..)
    - ~.formatted(this, 0..)
  concat:
    - ~.concat(this, 0)
    - java.lang.String.join(1..)
  replace:
    - ~.{replace,replaceAll}(this, 0, 1)
    - java.util.regex.Matcher.replaceAll(this.0, this.this, 0)
    - ~.{StringUtils,RegExUtils,StrUtil}.{replace,replaceAll,replacePattern}(0, 1, 2)
  replace_first:
    - ~.replaceFirst(this, 0, 1)
  split:
    - ~.split(this, 0)
    - ~.{StringUtils,StrUtil,Pattern,Splitter}.**.{split*,tokenizeToStringArray}(0)
    - java.util.StringTokenizer(0)
  substring:
    - ~.{substring,subSequence,subList}
    - ~.StringUtils.substring(0, 1, 2)
  char_at:
    - ~.{charAt,codePointAt}
  length:
    - ~.{length,size}(this)
  regex:
    - java.util.regex.Pattern.compile(0)
  join_path:
    - java.io.File(0..)
    - java.nio.file.Paths.get(0..)
    - java.nio.file.Path.of(0..)
    - java.nio.file.Path.{resolve,resolveSibling}(this, 0)
    - java.nio.file.FileSystem{,s}.**.getPath(0..)
    - org.apache.commons.io.FileUtils.getFile(0..)
  normalise:
    - ~.{getCanonicalPath,getCanonicalFile,toRealPath,normalize}(this)
    - ~.{FilenameUtils,FileUtil,FileUtils}.{normalize*,concat}(0..)
    - ~.{StringUtils,Files}.{cleanPath,simplifyPath}(0)
  relative_path:
    - ~.relativize(0)
  host:
    - ~.{getHost,getAuthority}(this)
    - okhttp3.HttpUrl.**.host(this)
  # No argument is called `none`: an optional has no key.
  element:
    - ~.{get,getOrDefault,elementAt,next,nextElement,getFirst,getLast,poll,pop,take,findFirst,findAny,orElseThrow}
    - ~.orElse(this, none, 0)
  store:
    - ~.{put,putIfAbsent,set,setProperty}
  append:
    - ~.{append,write,push,offer,put,set,addElement,addLast}(this, 0)
    - java.lang.StringBuilder.append(this, 0)
    - ~.add(this, last)
  remove:
    - ~.remove
  merge:
    - ~.{addAll,putAll}(this, 0)
    - org.springframework.beans.BeanUtils.copyProperties(1, 0)
    - org.apache.commons.beanutils.{BeanUtils,PropertyUtils}.{copyProperties,populate}(0, 1)
  fill:
    - java.lang.StringBuilder.{insert,replace}(this, last)
    - java.lang.System.arraycopy(2, 0)
    - java.util.Collections.addAll(0, 1..)
    - java.util.Properties.load(this, 0)
    - ~.{read,readFully,readBytes}(0, this)
    - java.io.**.transferTo(0, this)
    - ~.{IOUtils,StreamUtils,FileCopyUtils,ByteStreams}.copy(1, 0)
  keys:
    - ~.{keySet,keys}(this)
  values:
    - ~.values(this)
  each:
    - ~.{peek,ifPresent,removeIf}
  filter:
    - ~.filter
  each_entry:
    - ~.forEach
  map:
    - ~.map
  then:
    - ~.{thenApply,thenApplyAsync,thenCompose,thenAccept,flatMap,flatMapMany,concatMap}
  equals:
    - ~.{equals,equalsIgnoreCase,contentEquals}
    - ~.{Objects,StringUtils,StrUtil}.{equals,equal,equalsIgnoreCase}(0, 1)
  compare:
    - ~.{compareTo,compareToIgnoreCase}
  contains:
    - ~.{contains,containsKey}
    - ~.{*Utils,*Util}.{contains,containsAny,containsIgnoreCase}(0, 1)
  index_of:
    - ~.{indexOf,lastIndexOf}
    - ~.{StringUtils,ArrayUtils}.indexOf(0, 1)
  starts_with:
    - ~.startsWith
    - ~.StringUtils.startsWith*(0, 1)
  ends_with:
    - ~.endsWith
    - ~.StringUtils.endsWith*(0, 1)
  matches_whole:
    - ~.matches(this, 0)
    - java.util.regex.Matcher.matches(this.0, this.this)
    - java.util.regex.Pattern.matches(1, 0)
  matches_start:
    - java.util.regex.Matcher.lookingAt(this.0, this.this)
  matches:
    - java.util.regex.Matcher.find(this.0, this.this)
  is_empty:
    - ~.{isEmpty,isBlank}(this)
    - ~.{*Utils,*Util,Strings,Objects}.{isEmpty,isBlank,isNullOrEmpty,isNull}(0)
  any:
    - ~.anyMatch
  all:
    - ~.allMatch
  require:
    - ~.{Preconditions,Validate,Assert}.{checkArgument,checkState,isTrue,state}(0)
  exit:
    - java.lang.System.exit

sources:
  - kind: env
    api: [java.lang.System.getenv]
  - kind: files
    api:
      - java.nio.file.Files.{readString,readAllLines,readAllBytes,lines,newBufferedReader}
      - java.io.{FileReader,FileInputStream}
  - kind: programs
    api:
      - java.lang.{Process,Runtime,ProcessBuilder}.**.{getInputStream,getErrorStream,inputReader}
  - kind: argv
    api:
      - ~.<main>.$0
      - picocli.CommandLine.{Option,Parameters}
      - org.apache.commons.cli.CommandLine.{getOptionValue,getOptionValues,getArgs,getArgList}

sanitisers:
  - families: [xss, sql, command, code, ldap, xpath, path, redirect, ssrf]
    api:
      - java.net.URLEncoder.encode
      - ~.UriUtils.encode{,PathSegment,QueryParam}
      - com.google.common.net.UrlEscapers.*.escape

guards:
  - api:
      - ~.{StringUtils,NumberUtils}.{isNumeric,isAlpha,isAlphanumeric,isDigits,isParsable,isCreatable,equalsAny}
      - ~.EnumUtils.isValidEnum(1)
      - java.lang.Character.{isLetter,isDigit,isLetterOrDigit,isJavaIdentifierPart}
  - safe_if: returns
    api:
      - java.lang.{Integer,Long,Double}.{parseInt,parseLong,parseDouble,valueOf}
      - java.lang.Enum.valueOf(last)
      - java.util.UUID.fromString
