# What C's library, POSIX and GLib do to strings and buffers.
# `sprintf` and its relatives are followed by `<print>(buffer, <format>(…))`, and `*p = v` is `<store>(p, v)`.
language: c

meanings:
  same:
    - "{,x,g_}realloc(0)"
    - __builtin_expect(0)
    - "{likely,unlikely}(0)"
  keep:
    - "{,x,g_,_,z,a}{strdup,strndup,strdupa}(0)"
    - "{tolower,toupper,dirname,g_strstrip,g_strchomp,g_path_get_dirname,gettext,_,va_arg}(0)"
  fresh:
    - "{,x,z,g_,g_try_}{malloc,calloc,malloc0,alloca}(this)"
    - g_{new,new0}(this)
    - g_string_new(0)
  number:
    - "{int,off_t,off64_t,pid_t,uid_t,gid_t,mode_t,time_t,socklen_t,gint,guint,gsize,gboolean,BOOL,DWORD,u16,u32,u64}"
    - "{atoi,atol,atoll,atof,strtol,strtoll,strtoul,strtoull,strtod,strtof,strtonum,strspn,strcspn,abs}"
    - "{ntohs,ntohl,htons,htonl,inet_addr,inet_ntoa,inet_ntop,time,access,stat,lstat}"
    - "{,v,f,s,sn,vs,vsn,as}printf"
  opaque:
    - "{strerror,getpwnam,getpwuid,getgrnam,gethostbyname,getcwd,localtime,gmtime,socket,accept}"
  decode:
    - curl_easy_unescape(1)
    - "{g_uri_unescape_string,evhttp_decode_uri,evhttp_uridecode,g_base64_decode}(0)"
  format:
    - "{<format>,g_strdup_printf,xasprintf}(0, 1..)"
    - "{apr_psprintf,talloc_asprintf}(1, 2..)"
  concat:
    - g_strconcat(0..)
    - apr_pstrcat(1..)
  split:
    - "{strtok,strtok_r,strsep,g_strsplit}(0)"
  length:
    - "{strlen,strnlen,wcslen}(0)"
  join_path:
    - g_build_filename(0..)
  normalise:
    - "{realpath,canonicalize_file_name,g_canonicalize_filename}(0)"
  overwrite:
    - <print>(0, 1)
    - "{strcpy,strncpy,strlcpy,stpcpy,stpncpy,wcscpy,wcsncpy,g_strlcpy,strscpy,g_string_assign}(0, 1)"
    - "{strcpy_s,strncpy_s}(0, 2)"
  append:
    - "{strcat,strncat,strlcat,wcscat,g_strlcat,g_string_append}(0, 1)"
    - "{strcat_s,strncat_s}(0, 2)"
    - g_string_append_printf(0, 1..)
  merge:
    - <store>(0, 1)
    - "{memcpy,memmove,mempcpy}(0, 1)"
    - bcopy(1, 0)
  fill:
    - va_copy(0, 1)
    - sscanf(2.., 0)
  compare:
    - "{strcmp,strcasecmp,stricmp,_stricmp,wcscmp,g_strcmp0,g_ascii_strcasecmp}(0, 1)"
  compare_start:
    - "{strncmp,strncasecmp,memcmp,g_ascii_strncasecmp}(0, 1)"
  find:
    - "{strstr,strcasestr,strchr,strrchr,memchr,index,rindex,g_strrstr}(0, 1)"
    - memmem(0, 2)
  contains_any:
    - strpbrk(0, 1)
  starts_with:
    - g_str_has_prefix(0, 1)
  ends_with:
    - g_str_has_suffix(0, 1)
  exit:
    - "{exit,_exit,_Exit,abort,err,errx,verr,verrx,longjmp,siglongjmp,pthread_exit,g_error}"

guards:
  - api: ["{,g_ascii_}is{alnum,alpha,digit,xdigit,lower,upper}", inet_aton, inet_pton(1)]

sanitisers:
  - families: [path]
    api: [basename, g_path_get_basename]
  - families: [command]
    api: [g_shell_quote]
  - families: [xss]
    api: [g_markup_escape_text, evhttp_htmlescape, "ap_escape_html{,2}", "xmlEncode{EntitiesReentrant,SpecialChars}"]
  - families: [sql, command, path, xss, ssrf, redirect, ldap, xpath]
    api: ["curl_{,easy_}escape", g_uri_escape_string, "evhttp_{encode_uri,uriencode}"]
