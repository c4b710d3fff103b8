# File APIs of the JDK and of common libraries, and the names of archives' entries.
language: java

aliases:
  archive.Entry:
    - java.util.{zip,jar}.{Zip,Jar}Entry
    - org.apache.{commons,tools}.**.{*ArchiveEntry,ZipEntry,TarEntry}
    - ~.{getNextEntry,getNextJarEntry,getNextZipEntry,getNextTarEntry}
    - ~.{ZipFile,JarFile}.{entries,getEntries,stream}.**.{nextElement,$0}
    - net.lingala.zip4j.model.{,Local}FileHeader
    - com.github.junrar.rarfile.FileHeader
  hudson.FilePath: ["hudson.FilePath.{child,sibling}", hudson.model.*.getWorkspace]
  vertx.FileSystem: [io.vertx.**.FileSystem, io.vertx.**.fileSystem, vertx.Context.vertx.fileSystem]

meanings:
  # A sink only when it is given a file.
  keep:
    - org.springframework.util.FileCopyUtils.{copy,copyToByteArray}(0)
  join_path:
    - hudson.FilePath.child(this, 0)
    - org.apache.hadoop.fs.Path(0..)

sources:
  - kind: archive
    families: [path, command]
    api:
      - archive.Entry.{getName,getLinkName,getFileName,getFileNameString}

sanitisers:
  - families: [path]
    api:
      - java.io.File.getName
      - java.nio.file.Path.getFileName
      - ~.{FilenameUtils,FileNameUtils,FileNameUtil,FileUtil}.{getName,getBaseName,getExtension,extName,getSuffix,mainName}
      - org.springframework.util.StringUtils.{getFilename,getFilenameExtension}
      - com.google.common.io.Files.{getNameWithoutExtension,getFileExtension}
      - org.owasp.esapi.**.{getValidFileName,getValidDirectoryPath}
  # What follows the last dot cannot hold `..`, nor what follows the last slash a folder.
  - families: [path]
    api: [~.StringUtils.substringAfterLast]
    when: {1: "[./]"}
  - families: [path]
    api: [~.substring]
    when: {0: ".*lastIndexOf", 1: absent}

guards:
  - families: [path]
    api:
      - org.apache.commons.io.{FileUtils,FilenameUtils}.directoryContains(1)
      - cn.hutool.**.FileUtil.isSub(1)
      - hudson.FilePath.isDescendant

rules:
  - id: java.path.files
    family: path
    sinks:
      - java.io.{FileInputStream,FileOutputStream,FileReader,FileWriter,RandomAccessFile}
      - java.util.{zip,jar}.{ZipFile,JarFile}
      - java.io.File.{delete,deleteOnExit,createNewFile,mkdir,mkdirs,list,listFiles,setExecutable,setWritable}(this)
      - java.io.File.renameTo(this|0)
      - java.nio.file.Files.{readAllBytes,readAllLines,readString,lines,write,writeString,delete,deleteIfExists,list,walk,walkFileTree}
      - java.nio.file.Files.{newInputStream,newOutputStream,newBufferedReader,newBufferedWriter,newByteChannel,newDirectoryStream}
      - java.nio.file.Files.{createFile,createDirectory,createDirectories,setPosixFilePermissions}
      - java.nio.file.Files.{move,createLink,createSymbolicLink}(0|1)
      - java.nio.channels.{,Asynchronous}FileChannel.open
      - api: [java.nio.file.Files.copy(0|1)]
        unless: {0: ".*Stream"}
      - java.nio.file.Files.copy(1)
      - api: ["java.io.{PrintWriter,PrintStream}"]
        when: {0: 'java\.io\.File'}
        unless: {0: ".*(Stream|Writer)"}
      # Asking whether a file exists matters where the answer is shown, and no check or other use follows.
      - api: ["java.io.File.exists(this)", java.nio.file.Files.exists]
        with: ["servlet.Writer.*"]
        without:
          - ~.{getCanonicalPath,getCanonicalFile,normalize,toRealPath,mkdirs,delete}
          - java.io.File{Input,Output}Stream
    bad:
      - |
        class A { void f(java.util.zip.ZipEntry e, java.io.File base) { new java.io.FileOutputStream(new java.io.File(base, e.getName())); } }
    good:
      - |
        import java.nio.file.*;
        class A { void f(java.util.zip.ZipEntry e, Path base) {
          Path to = base.resolve(e.getName()).normalize();
          if (to.startsWith(base)) Files.newOutputStream(to); } }

  - id: java.path.libraries
    family: path
    sinks:
      - org.{apache,codehaus}.**.FileUtils.{readFileToString,readFileToByteArray,readLines,lineIterator,openInputStream,openOutputStream,listFiles,touch}
      - org.{apache,codehaus}.**.FileUtils.{write,writeStringToFile,writeByteArrayToFile,writeLines,fileRead,fileWrite}
      - org.{apache,codehaus}.**.FileUtils.{delete,deleteQuietly,deleteDirectory,forceDelete,cleanDirectory,forceMkdir,forceMkdirParent}
      - org.{apache,codehaus}.**.FileUtils.{copy,move}{File,Directory,FileToDirectory,ToDirectory}(0|1)
      - org.apache.commons.io.FileUtils.{copyInputStreamToFile,copyToFile,copyURLToFile}(1)
      - com.google.common.io.Files.{toByteArray,toString,readLines,asByteSource,asCharSource,asByteSink,asCharSink,newReader,newWriter,createParentDirs,touch}
      - com.google.common.io.Files.{copy,move}(0|1)
      - com.google.common.io.Files.{write,append}(1)
      - cn.hutool.**.FileUtil.{del,touch,mkdir,ls,readBytes,readString,readUtf8String,readLines,getInputStream,getOutputStream}
      - cn.hutool.**.FileUtil.{writeBytes,writeString,writeUtf8String,writeFromStream}(1)
      - org.springframework.core.io.{FileSystemResource,PathResource,ClassPathResource,FileUrlResource}
      - org.springframework.core.io.{,Default}ResourceLoader.getResource
      - org.springframework.core.io.Resource.createRelative
      - org.springframework.util.FileSystemUtils.{deleteRecursively,copyRecursively}(0..)
      - org.springframework.**.{MultipartFile,FilePart}.transferTo
      - api: [org.springframework.core.io.UrlResource, "org.springframework.util.FileCopyUtils.{copy,copyToByteArray}(last)"]
        when: {last: 'java\.(io\.File|nio\.file\.Path)'}
        unless: {last: ".*(Stream|Writer)"}
      - java.lang.{Class,ClassLoader}.getResourceAsStream
      - ~.{getClass,getClassLoader,getContextClassLoader}.getResourceAsStream
      - "{javax,jakarta}.servlet.http.Part.write"
      - org.apache.commons.fileupload{,2}.**.{,Disk}FileItem.write
      - vertx.Response.sendFile
      - vertx.FileSystem.{open,readFile,writeFile,readDir,props,delete,deleteRecursive,mkdirs}{,Blocking}
      - hudson.FilePath.{read,readToString,write,delete,deleteRecursive,deleteContents,mkdirs,copyFrom}(this)
      - hudson.FilePath.{copyTo,copyRecursiveTo,renameTo}(this|last)
      - org.apache.hadoop.fs.FileSystem.**.{open,create,delete}
      - com.jfinal.core.Controller.renderFile
    bad:
      - |
        class A { void f(org.springframework.web.multipart.MultipartFile up) { up.transferTo(new java.io.File("/srv", up.getOriginalFilename())); } }
    good:
      - |
        class A { void f(org.springframework.web.multipart.MultipartFile up) {
          up.transferTo(new java.io.File("/srv", org.apache.commons.io.FilenameUtils.getName(up.getOriginalFilename()))); } }
