# What JavaScript's built-in types and Node's core modules do to data.
language: javascript

aliases:
  path:
    - path.{posix,win32}

meanings:
  same:
    - ~.bind(this)
    - util.promisify(0)
    - Promise.{resolve,all}(0)
    - Object.{freeze,seal}(0)
    - structuredClone(0)
    - ~.{catch,finally}(this)
  keep:
    - ~.{toString,trim,trimStart,trimEnd,toLowerCase,toUpperCase,valueOf}(this)
    - String(0)
    - Buffer.from(0)
    - path.dirname(0)
    - url.parse(0)
    - URL(0)
  fresh:
    - "{Array,Map,Set,WeakMap,Object}(0..)"
    - Array.{from,of}(0..)
    - Object.create
  number:
    - "{parseInt,parseFloat,Number,Boolean,BigInt,Date,isNaN,number,boolean}"
    - "{Math,Number,Date}.*"
    - Array.isArray
    - ~.{toFixed,getTime,charCodeAt}
  lookup:
    - ~.{findOne,findById,findAll,findByPk,findUnique,findFirst,findMany}(this)
  decode:
    - "{decodeURIComponent,decodeURI,unescape,atob}(0)"
  format:
    - util.format(0, 1..)
  concat:
    - ~.concat(this, 0..)
    - ~.join(this)
  replace:
    - ~.replaceAll
  replace_first:
    - ~.replace
  split:
    - ~.split(this)
  substring:
    - ~.{slice,substring,substr}
  char_at:
    - ~.charAt
  length:
    - ~.length
  regex:
    - RegExp(0)
  normalise:
    - path.{join,resolve,normalize}(0..)
  relative_path:
    - path.relative(1)
  host:
    - ~.{host,hostname,origin}
  element:
    - ~.{get,at}
  store:
    - ~.set
  append:
    - ~.{push,add}(this, 0..)
  remove:
    - ~.{pop,shift}
  merge:
    - Object.assign(0, 1..)
  fill:
    - ~.{unshift,splice}(this, 0..)
  keys:
    - Object.{keys,getOwnPropertyNames}(0)
    - ~.keys
  values:
    - Object.values(0)
    - ~.values
  entries:
    - Object.entries(0)
    - ~.entries
  each:
    - ~.{forEach,filter,find,sort}
  map:
    - ~.{map,flatMap}
  reduce:
    - ~.reduce
  then:
    - ~.then
  promise:
    - Promise(0)
  contains:
    - ~.{includes,has}
  has_own:
    - ~.hasOwnProperty
    - Object.hasOwn(0, 1)
  index_of:
    - ~.{indexOf,lastIndexOf}
  starts_with:
    - ~.startsWith
  ends_with:
    - ~.endsWith
  matches:
    - ~.test(0, this)
    - ~.match(this, 0)
    - <regex>.exec(0, this)
  any:
    - ~.some
  all:
    - ~.every
  require:
    - assert(0)
    - assert.ok(0)
  exit:
    - process.exit

guards:
  - api:
      - Number.{isInteger,isFinite,isSafeInteger}
      - isFinite
  - safe_if: falsy
    api: [isNaN]
