# Processes, files, archives and unbounded writes to memory.
language: c

sources:
  - kind: archive
    api:
      - archive_entry_{pathname,hardlink,symlink}{,_utf8,_w}
      - zip_get_name
      - zip_stat{,_t}.name
      - zip_entry_name
      - unzGetCurrentFileInfo{,64}(2)
      - mz_zip_file.filename
      - mz_zip_archive_file_stat.m_filename
      - mz_zip_reader_get_filename(2)
      - th_get_pathname
      - mtar_header_t.name
      - mscabd_file.filename
  - kind: argv
    api: [<main>.$1, optarg]
  - kind: env
    api: [getenv, secure_getenv, g_getenv]
  - kind: files
    api: ["{fgets,gets,fread,getline,getdelim}(0)", "{read,pread,scanf,g_file_get_contents}(1)", fscanf(2..), "{fgetc,getc,getchar}"]

meanings:
  opaque:
    - archive_entry_{size,mode,filetype,perm,mtime}

rules:
  - id: c.command.shell
    family: command
    sinks:
      - "{system,popen,_popen,_wsystem,wordexp,WinExec,g_spawn_command_line_sync,g_spawn_command_line_async}"
      - exec{l,lp,le,v,vp,ve,vpe}
      - posix_spawn{,p}(1)
      - CreateProcess{,A,W}(0, 1)
      - api: ["exec{l,lp,le,v,vp,ve,vpe}(1..)", "posix_spawn{,p}(4)"]
        when: {0|1: "(.*/)?(ba|z|da|a)?sh|_PATH_BSHELL"}
    bad:
      - |
        void ping(void) { char command[99]; snprintf(command, 99, "ping %s", getenv("QUERY_STRING")); system(command); }
    good:
      - |
        void ping(void) { execlp("ping", "ping", getenv("QUERY_STRING"), NULL); }

  - id: c.path.files
    family: path
    sinks:
      - "{,g_}{fopen,fopen64,freopen,open,open64,creat,opendir,unlink,remove,rmdir,mkdir,chmod,chown,truncate}"
      - "{openat,unlinkat,mkdirat,symlink,fopen_s,mg_send_file}(1)"
      - "{rename,link}(0, 1)"
      - g_{file_get_contents,file_set_contents,mkdir_with_parents}
      - "{CreateFile,DeleteFile}{,A,W}"
      - mg_http_serve_file(2)
      - api: [archive_entry_set_pathname(1), archive_entry_copy_pathname(1)]
        with: [archive_write_disk_new, "archive_read_extract{,2}"]
        without: [{api: ["archive_{write_disk_set_options,read_extract}"], when: {1..: ".*SECURE_NODOTDOT"}}]
    bad:
      - |
        void extract(struct archive_entry *entry) { fopen(archive_entry_pathname(entry), "w"); }
    good:
      - |
        void extract(struct archive_entry *entry) { fopen(basename(archive_entry_pathname(entry)), "w"); }

  - id: c.code.interpreter
    family: code
    sinks:
      - "{dlopen,LoadLibrary,LoadLibraryA,PyRun_SimpleString,PyRun_String}"
      - "{luaL_dostring,luaL_loadstring,duk_eval_string,duk_peval_string,JS_Eval,Tcl_Eval,mrb_load_string}(1)"
    bad:
      - |
        void run(lua_State *lua) { luaL_dostring(lua, getenv("QUERY_STRING")); }
    good:
      - |
        void run(lua_State *lua) { lua_pushstring(lua, getenv("QUERY_STRING")); luaL_dostring(lua, "main()"); }

  - id: c.memory.copy
    family: memory
    cwe: 120
    message: Untrusted input is copied into a buffer with no limit on its length.
    advice: Use `snprintf` with the buffer's size, or check the length first.
    sinks:
      # A buffer from the heap is nearly always made to measure.
      - api: ["{strcpy,strcat,stpcpy,wcscpy,wcscat,lstrcpy,lstrcat}(1)"]
        unless: {0: ".*alloca?"}
      - api: ["{sprintf,vsprintf}(2..)"]
        when: {1: "(?s).*%-?[0-9]*s.*"}
        unless: {0: ".*alloca?"}
      - api: [sscanf(0)]
        when: {1: '(?s).*%[s\[].*'}
    bad:
      - |
        void read_query(void) { char query[64]; strcpy(query, getenv("QUERY_STRING")); }
    good:
      - |
        void read_query(void) { char query[64]; snprintf(query, sizeof query, "%s", getenv("QUERY_STRING")); }

  - id: c.memory.format
    family: memory
    cwe: 134
    message: Untrusted input is used as a format string.
    advice: Pass it as an argument of a fixed format, such as `"%s"`.
    sinks:
      - "{,v}{printf,warn,warnx}"
      - "{,v}{fprintf,dprintf,sprintf,asprintf,syslog,err,errx}(1)"
      - "{,v}snprintf(2)"
    bad:
      - |
        void record(void) { syslog(LOG_INFO, getenv("QUERY_STRING")); }
    good:
      - |
        void record(void) { syslog(LOG_INFO, "%s", getenv("QUERY_STRING")); }
