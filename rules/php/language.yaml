# What PHP's built-in functions do to data. Functions go by their names in lower case. `<groups>` is what
# `preg_match` captures, and a constant that picks what a function does is a member: `filter_var.FILTER_VALIDATE_IP`.
language: php

meanings:
  same:
    - "{array_unique,array_reverse,array_slice,array_change_key_case,array_diff,array_diff_key,iterator_to_array}(0)"
    - Closure.{fromCallable,bind}(0)
  keep:
    - "{trim,ltrim,rtrim,chop,strtolower,strtoupper,ucfirst,lcfirst,ucwords,strval,nl2br,wordwrap,dirname,utf8_encode,utf8_decode}(0)"
    - mb_{strtolower,strtoupper,convert_encoding,convert_case,trim}(0)
    - "{parse_url,pathinfo}(0)"
    - iconv(2)
  fresh:
    - array_{merge,merge_recursive,replace,replace_recursive}(0..)
    - "{ArrayObject,ArrayIterator,stdClass,SplStack,SplQueue}(0..)"
  number:
    - "{int,intval,floatval,doubleval,boolval,abs,ceil,floor,round,intdiv,pow,ord,hexdec,dechex,number_format,range,rand,mt_rand,random_int}"
    - "{array_sum,substr_count,similar_text,levenshtein,version_compare,gettype,get_class,ip2long,long2ip,inet_ntop,uniqid}"
    - "{md5,sha1,crc32,hash,hash_hmac,md5_file,sha1_file,hash_file,password_hash,crypt,bin2hex,soundex,metaphone}"
    - "{time,mktime,strtotime,date,gmdate,strftime,date_create,date_format,checkdate,filesize,filemtime,getimagesize,mime_content_type}"
    - is_{array,string,object,null,callable,scalar,iterable,file,dir,link,readable,writable,uploaded_file,a,resource}
    - "{file_exists,class_exists,method_exists,function_exists,defined}"
    - "{DateTime,DateTimeImmutable,DateTimeInterface,DateTimeZone,DateInterval,UnitEnum}"
    - "{DateTime,DateTimeImmutable,UnitEnum}.{createFromFormat,from,tryFrom}"
  length:
    - "{strlen,mb_strlen,count,sizeof}(0)"
  opaque:
    - "{constant,ini_get,tempnam,tmpfile,sys_get_temp_dir,ob_get_clean,ob_get_contents,gettext,ngettext,_,finfo_file,array_search}"
    # An entity's own address is not made of whatever else it holds.
    - ~.get*Url
  lookup:
    - ~.{find,findAll,findOne,findBy,findOneBy,findOrFail,first,firstOrFail,load,fetch,fetchAll,trans,translate,save,persist}(this)
    - ~.{get*,find*,fetch_*}(this)
  shared:
    - "{$GLOBALS,$_SESSION}"
  decode:
    - "{urldecode,rawurldecode,base64_decode,hex2bin,html_entity_decode,htmlspecialchars_decode,stripslashes,stripcslashes}(0)"
    - "{json_decode,parse_str,gzinflate,gzuncompress,gzdecode,quoted_printable_decode}(0)"
  format:
    - "{sprintf,vsprintf}(0, 1..)"
  concat:
    - "{implode,join}(last)"
  replace:
    - "{str_replace,str_ireplace,preg_replace,preg_replace_callback,mb_ereg_replace,ereg_replace}(2, 0, 1)"
    - strtr(0, 1, last)
  split:
    - "{explode,preg_split,mb_split}(1)"
    - "{str_split,mb_str_split,str_getcsv,strtok,strstr,stristr,strrchr}(0)"
  substring:
    - "{substr,mb_substr}(0, 1)"
  normalise:
    - realpath(0)
    - ~.getRealPath(this)
  host:
    - parse_url.host
    - ~.getHost(this)
  element:
    - "{reset,end,current,next,array_pop,array_shift,array_first,array_last}(0)"
    - ~.{get,offsetGet}(this, 0, 1)
  store:
    - ~.{set,offsetSet}(this, 0, 1)
  append:
    - array_push(0, 1..)
  fill:
    - array_unshift(0, 1..)
  keys:
    - "{array_keys,key,array_key_first,array_key_last}(0)"
  values:
    - "{array_values,array_intersect_key}(0)"
    - array_intersect(1)
  each:
    - "{array_walk,array_walk_recursive}(0, 1)"
  filter:
    - array_{filter,find}(0, 1)
  map:
    - array_map(1, 0)
  reduce:
    - array_reduce(0, 1, 2)
  any:
    - array_any(0, 1)
  all:
    - array_all(0, 1)
  equals:
    - hash_equals(0, 1)
  compare:
    - "{strcmp,strcasecmp}(0, 1)"
  compare_start:
    - "{strncmp,strncasecmp}(0, 1)"
  contains:
    - "{in_array,array_key_exists,key_exists}(1, 0)"
    - str_contains(0, 1)
  index_of:
    - "{,mb_}{strpos,stripos,strrpos,strripos}(0, 1)"
  starts_with:
    - str_starts_with(0, 1)
  ends_with:
    - str_ends_with(0, 1)
  matches:
    - <groups>(0, 1)
    - "{preg_match,preg_match_all,ereg,eregi}(1, 0)"
  require:
    - assert(0)

sanitisers:
  - api:
      - filter_var.FILTER_{VALIDATE_INT,VALIDATE_FLOAT,VALIDATE_BOOL,VALIDATE_BOOLEAN,VALIDATE_IP,VALIDATE_MAC}
      - filter_var.FILTER_{VALIDATE_REGEXP,SANITIZE_NUMBER_INT,SANITIZE_NUMBER_FLOAT,SANITIZE_ENCODED}
  - api: [filter_input]
    when: {2: "FILTER_(VALIDATE_(INT|FLOAT|BOOL.*|IP|MAC|REGEXP)|SANITIZE_(NUMBER.*|ENCODED))"}
  - families: [sql, command, code, path, xss, ssrf, redirect, ldap, xpath]
    api: [urlencode, rawurlencode, http_build_query, base64_encode]

guards:
  - api:
      - is_{numeric,int,integer,long,float,double,bool}
      - ctype_{digit,alnum,alpha,xdigit,lower,upper}
      - filter_var.FILTER_VALIDATE_{INT,FLOAT,BOOL,BOOLEAN,MAC,REGEXP}
  - families: [sql, command, code, path, xss, ldap, xpath]
    api:
      - filter_var.FILTER_VALIDATE_IP
      - "{ip2long,inet_pton}"
  - families: [ssrf, sql, command, xss]
    api: [filter_var.FILTER_FLAG_NO_PRIV_RANGE]
