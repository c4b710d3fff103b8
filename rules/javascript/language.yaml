# JavaScript's built-in types and operators, and the utility libraries that stand in for them.
language: javascript

aliases:
  path: ["path.{posix,win32}", "{upath,pathe,path-browserify}"]
  URL: ["{url,whatwg-url}.URL"]
  URLSearchParams: [url.URLSearchParams]
  lodash: ["{underscore,lodash-es,_}", "?._", es-toolkit.compat]
  Promise: ["{bluebird,q,when,es6-promise,pinkie-promise}", q.Promise]

meanings:
  same:
    - ~.bind(this)
    - ~.pipe(0)
    - ~.{catch,finally,toJSON,toObject,<stream>}(this)
    - util.promisify(0)
    - "{pify,thenify,es6-promisify,structuredClone,clone,once}(0)"
    - Promise.{resolve,all,promisify,promisifyAll,denodeify}(0)
    - Object.{freeze,seal}(0)
    - lodash.{clone,cloneDeep,once,memoize,debounce,throttle,bind,omit,omitBy,pick,pickBy}(0)
    # Helpers that compilers write.
    - "{_interopRequireDefault,_interopRequireWildcard,__importDefault,__importStar,__toESM}(0)"
    - tslib.{__importDefault,__importStar}(0)
  keep:
    - ~.{toString,trim,trimStart,trimEnd,trimLeft,trimRight,toLowerCase,toUpperCase,valueOf}(this)
    - ~.{toLocaleLowerCase,toLocaleUpperCase}(this)
    - lodash.{trim,trimStart,trimEnd,toLower,toUpper,toString}(0)
    - "{String,Buffer,URL,slash,encodeURI}(0)"
    - Buffer.from(0)
    - path.dirname(0)
    - url.{parse,format,fileURLToPath}(0)
  fresh:
    - "{Array,Map,Set,WeakMap,Object}(0..)"
    - Array.{from,of}(0..)
    - lodash.{castArray,compact,uniq,toArray}(0)
    - Object.create
  number:
    - "{parseInt,parseFloat,Number,Boolean,BigInt,Date,isNaN,isFinite,number,boolean,moment,dayjs}"
    - "{Math,Number,Date,typeof}.*"
    - "{moment,dayjs}.{utc,unix}"
    - Array.isArray
    - Buffer.{byteLength,isBuffer}
    - lodash.{is*,toInteger,toNumber,toSafeInteger,parseInt,size}
    - ~.{toFixed,getTime,toISOString,toUTCString,charCodeAt,codePointAt,findIndex,localeCompare}
  opaque:
    - crypto.{randomBytes,randomUUID}
    - "{uuid,nanoid}.{v1,v4,v5,v7,nanoid}"
    - "{mime,mime-types}.{lookup,getType,contentType,extension,getExtension}"
    - ~.digest
    - "{jsonwebtoken,jose}.{verify,jwtVerify,sign}"
    - "{bcrypt,bcryptjs,argon2}.*"
  lookup:
    - ~.{get*,findBy*,findOne*,findAll*,findMany,findUnique*,findFirst*}(this)
  decode:
    - "{decodeURIComponent,decodeURI,unescape,atob}(0)"
    - querystring.unescape(0)
    - "{lodash,he,html-entities,entities,validator}.{unescape,decode,decodeHTML}(0)"
  format:
    - util.format(0, 1..)
    - "{sprintf-js,sprintf}.sprintf(0, 1..)"
  concat:
    - ~.concat(this, 0..)
    - ~.join(this)
    - url-join(0..)
  replace: [~.replaceAll]
  replace_first: [~.replace, "lodash.replace(0, 1, 2)"]
  split: ["~.split(this, 0)", "lodash.{split,toPath}(0)"]
  substring: ["~.{slice,substring,substr}"]
  char_at: [~.charAt]
  length: [~.length]
  regex: [RegExp(0)]
  normalise:
    - path.{join,resolve,normalize}(0..)
    - fs.{realpath,realpathSync}(0)
  relative_path: [path.relative(1)]
  host: ["~.{host,hostname,origin}"]
  element:
    - ~.{get,at}
    - "{lodash,Reflect}.get(0, 1, 2)"
  store:
    - ~.set
    - "{lodash,Reflect}.set(0, 1, 2)"
  append: ["~.{push,add}(this, 0..)"]
  remove: ["~.{pop,shift}"]
  merge:
    - Object.assign(0, 1..)
    - "{lodash,jQuery,angular}.{assign,assignIn,extend,defaults,defaultsDeep,merge}(0, 1..)"
    - "{object-assign,extend,extend-shallow,utils-merge,_extends,__assign}(0, 1..)"
    - util._extend(0, 1..)
  fill: ["~.{unshift,splice}(this, 0..)"]
  keys:
    - "{Object,Reflect,lodash}.{keys,getOwnPropertyNames,ownKeys,keysIn}(0)"
    - ~.keys
  values: ["{Object,lodash}.values(0)", ~.values]
  entries: ["{Object,lodash}.{entries,toPairs,pairs}(0)", ~.entries]
  each:
    - ~.{forEach,sort,toSorted}
    - lodash.{reject,sortBy,orderBy}(0, 1)
    - async.{each,eachSeries,forEach,forEachSeries}(0, 1)
  filter: ["~.{filter,find,findLast}", "lodash.{filter,find}(0, 1)"]
  each_entry:
    - "{lodash,jQuery,angular}.{each,forEach,forOwn,forIn}(0, 1)"
    - "{for-own,for-in}(0, 1)"
  map: ["~.{map,flatMap}", "{lodash,jQuery,Promise}.{map,flatMap,mapSeries,mapValues}(0, 1)"]
  reduce: ["~.{reduce,reduceRight}", "lodash.reduce(0, 1, 2)"]
  then: [~.then]
  promise: [Promise(0)]
  equals: ["Object.is(0, 1)", "lodash.{eq,isEqual}(0, 1)"]
  contains: ["~.{includes,has}", "lodash.{includes,contains}(0, 1)"]
  has_own: [~.hasOwnProperty, "{Object,lodash}.{hasOwn,has}(0, 1)"]
  index_of: ["~.{indexOf,lastIndexOf,search}", "lodash.indexOf(0, 1)", "jQuery.inArray(1, 0)"]
  starts_with: [~.startsWith, "lodash.startsWith(0, 1)"]
  ends_with: [~.endsWith, "lodash.endsWith(0, 1)"]
  matches:
    - ~.test(0, this)
    - ~.match(this, 0)
    - "{<regex>,RegExp}.exec(0, this)"
    - validator.matches(0, 1)
  is_text: [typeof.string(0), lodash.isString(0)]
  is_empty: [lodash.isEmpty(0)]
  any: [~.some, "lodash.some(0, 1)"]
  all: [~.every, "lodash.every(0, 1)"]
  require: ["{assert,invariant,tiny-invariant}(0)", "assert.{ok,strict}(0)"]
  exit: [process.exit, Deno.exit]

sanitisers:
  - families: [code]
    api: [JSON.stringify]

guards:
  - api:
      - Number.{isInteger,isFinite,isSafeInteger}
      - isFinite
      - typeof.{number,boolean,bigint,undefined,function}
      - lodash.{isNumber,isInteger,isFinite,isBoolean,isNil,isUndefined}
  - safe_if: falsy
    api: [isNaN]

rules:
  - id: javascript.code.eval
    family: code
    sinks:
      - "{eval,execScript}"
      - "{Function,AsyncFunction}(0..)"
      - {api: [jQuery.globalEval], trusts_callers: true}
    bad: ["exports.sum = (req, res) => res.json(eval(req.query.sum));"]
    good: ["exports.sum = (req, res) => res.json(JSON.parse(req.query.sum));"]
  - id: javascript.prototype.computed-key
    family: prototype
    sinks: ["~.[]="]
    bad: ["const all = {}; exports.set = (req) => { all[req.body.user][req.body.key] = req.body.value; };"]
    good: ["const all = {}; exports.set = (req) => { all[req.body.key] = req.body.value; };"]
  # Their current releases refuse `__proto__`.
  - id: javascript.prototype.deep-write
    family: prototype
    status: shadow
    sinks:
      - lodash.{merge,mergeWith,defaultsDeep}(1..)
      - "{lodash,object-path,dot-prop}.{set,setWith}(1)"
      - "{deep-extend,merge-deep,mixin-deep,set-value}(1)"
    bad: ["exports.set = (req) => require('lodash').merge({}, req.body);"]
    good: ["exports.set = (req) => require('lodash').merge({}, { on: true });"]
