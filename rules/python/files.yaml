# Files, folders and archives.
language: python

aliases:
  tarfile.TarFile: [tarfile.open, tarfile.TarFile.open]
  zipfile.ZipFile: [pyzipper.AESZipFile]

sources:
  - kind: archive
    families: [path]
    api:
      - tarfile.TarFile
      - "{rarfile,py7zr}.{RarFile,SevenZipFile}"
      - zipfile.ZipFile.namelist
      - zipfile.ZipFile.{infolist,filelist,getinfo}.filename
      - libarchive.**.pathname

sanitisers:
  - families: [path]
    api:
      - os.path.basename
      - os.path.splitext.suffix
      - pathlib.Object.{name,stem,suffix}
      - pathvalidate.sanitize_filename
      - mimetypes.guess_extension
      # An open file is no path.
      - io.{BytesIO,StringIO}
      - tarfile.TarFile.extractfile

rules:
  - id: python.path.files
    family: path
    sinks:
      - open(0|file)
      - "{io,os,codecs,builtins,aiofiles,anyio,fsspec,smart_open}.{open,open_file}(0|file|path|filename)"
      - os.{remove,unlink,rmdir,removedirs,mkdir,makedirs,listdir,scandir,walk,chmod,chown,truncate}(0|path|name)
      - os.{rename,renames,replace,link,symlink}(0|1|src|dst)
      - aiofiles.os.{remove,rename,mkdir,makedirs,listdir}
      - shutil.{copy,copy2,copyfile,copytree,move}(0|1|src|dst)
      - shutil.rmtree(0|path)
      - shutil.make_archive(0|2|base_name|root_dir)
      - shutil.unpack_archive(1|extract_dir)
      - ~.{read_text,read_bytes,write_text,write_bytes,iterdir,rglob}(this)
      - pathlib.Object.{open,unlink,rmdir,mkdir,touch,chmod,glob}(this)
      - pathlib.Object.{rename,symlink_to}(this|0)
      - glob.{glob,iglob}
      - zipfile.ZipFile.{write,extractall}(0|path|filename)
      - tarfile.TarFile.add(0|name)
      - urllib.**.urlretrieve(1|filename)
      - PIL.Image.**.save
      - cv2.{imread,imwrite}
      - ~.{to_csv,to_excel,to_parquet,to_pickle,savefig}(0.<text>)
    bad:
      - |
        import os, flask
        open(os.path.join("files", flask.request.args["name"]))
      - |
        import pathlib, zipfile
        with zipfile.ZipFile("in.zip") as archive:
            for name in archive.namelist():
                (pathlib.Path("out") / name).write_bytes(archive.read(name))
    good:
      - |
        import os, flask
        open(os.path.join("files", os.path.basename(flask.request.args["name"])))

  - id: python.path.probe
    family: path
    severity: low
    status: shadow
    message: Untrusted input chooses a path, and learns whether it exists.
    sinks:
      # Where the file is then used, that is what counts.
      - api: [os.path.exists, pathlib.Object.exists(this)]
        without:
          - ~.{open,read_text,read_bytes,write_text,write_bytes,remove,unlink,rmtree,mkdir,makedirs,listdir}
          - ~.{send_file,send_from_directory,FileResponse,is_relative_to,relative_to,commonpath}
    bad:
      - |
        import os, flask
        print(os.path.exists("files/" + flask.request.args["name"]))
    good:
      - |
        import pathlib, flask
        print(pathlib.Path("files", pathlib.Path(flask.request.args["name"]).name).exists())

  - id: python.path.archive
    family: path
    message: An archive's entries are extracted without checking that they stay in the folder.
    advice: Pass `filter="data"`, or check each entry's resolved path and refuse links.
    sinks:
      - api: ["tarfile.TarFile.extractall(this)"]
        when: {1|members: absent, filter: "absent|.*fully_trusted.*"}
      - api: ["tarfile.TarFile.extractall(1|members)", "tarfile.TarFile.extract(0|member)"]
        when: {filter: "absent|.*fully_trusted.*"}
      - "{rarfile,py7zr}.{RarFile,SevenZipFile}.extractall(this)"
    bad:
      - |
        import tarfile
        with tarfile.open("upload.tar") as archive:
            archive.extractall("out")
    good:
      - |
        import tarfile
        with tarfile.open("upload.tar") as archive:
            archive.extractall("out", filter="data")
