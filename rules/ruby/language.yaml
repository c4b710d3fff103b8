# What Ruby's core classes and Active Support do to data. `?.self.name` is a method that no class of the project
# defines, such as Kernel's, and `<block>` is the argument that a block is passed as.
language: ruby

aliases:
  Pathname:
    - ?.self.Pathname
    - Rails.{root,public_path}

meanings:
  same:
    - ~.{freeze,dup,clone,deep_dup,presence,itself,tap,to_h,to_hash,to_a,to_set,to_unsafe_h,with_indifferent_access}(this)
    - ~.{symbolize_keys,stringify_keys,deep_symbolize_keys,deep_stringify_keys,compact,compact_blank,uniq,sort,except}(this)
  keep:
    - ~.{to_s,to_str,to_sym,to_path,strip,lstrip,rstrip,chomp,squish,downcase,upcase,capitalize,encode,force_encoding,scrub,b}(this)
    - ~.{delete_prefix,delete_suffix,truncate,dirname,underscore,camelize,classify,pluralize,singularize,flatten,reverse}(this)
    - ?.self.{String,Array,URI}(0)
    - ~.URI.parse(0)
    - Array.wrap(0)
    - File.dirname(0)
  fresh:
    - "{Set,StringIO,OpenStruct,Hash,Array,String}(0..)"
  number:
    - ~.{to_i,to_f,to_d,to_r,to_date,to_time,to_datetime,in_time_zone,strftime,iso8601,count,round,ceil,floor,abs,ord}
    - ~.{id,ids,object_id,hexdigest,digest,is_a?,kind_of?,respond_to?,exist?,exists?,file?,directory?,zero?}
    - ?.self.{Integer,Float,BigDecimal,rand}
    - "{Date,DateTime,Time}.**.{parse,strptime,at}"
    - IPAddr
  length:
    - ~.{size,length,bytesize}(this)
  opaque:
    - ?.self.{t,l,_,s_,n_}
    - I18n.{t,l,translate}
    - ~.{constantize,safe_constantize,const_get}
  decode:
    - "{CGI,URI}.**.{unescape,unescapeHTML,decode,decode_www_form_component}(0)"
    - Rack.Utils.{unescape,unescape_path}(0)
    - Base64.{decode64,strict_decode64,urlsafe_decode64}(0)
    - JSON.parse(0)
  format:
    - ~.{self,Kernel}.{format,sprintf}(0, 1..)
  replace:
    - ~.gsub(this, 0, 1|<block>)
  replace_first:
    - ~.sub(this, 0, 1|<block>)
  split:
    - ~.{split,scan,lines,chars,partition,rpartition,each_filename}(this)
  substring:
    - ~.slice(this, 0)
  regex:
    - Regexp(0)
  join_path:
    - File.join(0..)
    - Pathname(0)
    - ~.{join,/}(this, 0..)
  normalise:
    - File.{expand_path,absolute_path,realpath,realdirpath}(0|1)
    - ~.{cleanpath,expand_path,realpath}(this)
  relative_path:
    - ~.relative_path_from(this)
  parents:
    - ~.ascend(this)
  host:
    - ~.{host,hostname}(this)
  each:
    - ~.{each,each_line,each_char,each_entry,each_with_object,find_each,reject,sort_by,group_by}(this, <block>)
  filter:
    - ~.{select,filter,find,detect}(this, <block>)
  map:
    - ~.{map,collect,flat_map,filter_map,transform_values}(this, <block>)
  reduce:
    - ~.{inject,reduce}(this, <block>, 0)
  then:
    - ~.{then,yield_self}(this, <block>)
  element:
    - ~.fetch(this, 0, 1)
    - ~.{dig,delete}(this, 0)
    - ~.{first,last,second,sample,pop,shift}(this)
    - ~.presence_in(0)
  store:
    - ~.store(this, 0, 1)
  append:
    - ~.{<<,push,append}(this, 0..)
    - StringIO.{write,puts,print}(this, 0..)
  merge:
    - ~.{merge!,reverse_merge!,deep_merge!,concat}(this, 0..)
  fill:
    - ~.{unshift,prepend,insert}(this, last)
    - OpenStruct.*=(this, 0)
  keys:
    - ~.keys(this)
  values:
    - ~.values(this)
  equals:
    - ~.{eql?,equal?,casecmp?}(this, 0)
  contains:
    - ~.{include?,member?,key?,has_key?,cover?}(this, 0)
    - ~.in?(0, this)
  index_of:
    - ~.index(this, 0)
  starts_with:
    - ~.{start_with?,starts_with?}(this, 0..)
  ends_with:
    - ~.{end_with?,ends_with?}(this, 0)
  matches:
    - ~.match(this, 0)
  is_empty:
    - ~.{empty?,blank?}(this)
  any:
    - ~.any?(this, <block>)
  all:
    - ~.all?(this, <block>)
  exit:
    - ~.{self,Kernel}.{exit,exit!,abort,throw}

sanitisers:
  - api: [~.parameterize]
  - families: [sql, command, code, path, xss, ssrf, redirect, ldap, xpath]
    api:
      - CGI.{escape,escapeURIComponent}
      - URI.{encode_www_form,encode_www_form_component,encode_uri_component}
      - Rack.Utils.{escape,build_query}
      - Base64.{encode64,strict_encode64,urlsafe_encode64}
      - ~.{url_encode,to_query}

guards:
  - safe_if: returns
    api:
      - ?.self.{Integer,Float}
  - api:
      - ~.{integer?,numeric?}(this)
