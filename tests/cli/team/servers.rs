//! Real servers on loopback, one for each test, so that a test may kill its own or damage its data.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use rustix::process::{Pid, Signal};

use crate::engine::{eventually, snapshot};
use crate::workspace::Workspace;

pub const KEY: &str = "dummykey";
pub const SECRET: &str = "dummysecret";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Minio,
    Buildbox,
}

pub struct Server {
    pub kind: Kind,
    pub port: u16,
    /// Holds its data, and `gate`, which a worker sees as `/gate`.
    pub place: Workspace,
    process: Process,
}

pub fn program(name: &str) -> Utf8PathBuf {
    Utf8PathBuf::from(std::env::var("OUSAST_TEST_SERVERS").expect("it names the servers' folder")).join(name)
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A server's process, which is asked to end when this is dropped.
pub struct Process(Child);

impl Process {
    pub fn start(mut command: Command, place: &Workspace, port: u16) -> Self {
        let log = File::create(place.path("log")).unwrap();
        let mut child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        eventually("the server listens", || {
            assert!(child.try_wait().unwrap().is_none(), "the server ended:\n{}", place.read("log"));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self(child)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            _ = rustix::process::kill_process(Pid::from_child(&self.0), Signal::TERM);
            _ = self.0.wait();
        }
    }
}

impl Server {
    pub fn start(kind: Kind) -> Self {
        Self::start_with(kind, &[])
    }

    pub fn start_with(kind: Kind, arguments: &[&str]) -> Self {
        let (place, port) = (Workspace::with(&[("gate/.keep", "")]), free_port());
        let process = Self::launch(kind, &place, port, arguments);
        let server = Self { kind, port, place, process };
        if kind == Kind::Minio {
            let ready = format!("curl -sf http://127.0.0.1:{port}/minio/health/cluster && echo yes || :");
            eventually("MinIO is ready", || server.place.sh(&ready) == "yes");
            server.put("", "");
        }
        server
    }

    fn launch(kind: Kind, place: &Workspace, port: u16, arguments: &[&str]) -> Process {
        let (data, address) = (place.path("data"), format!("127.0.0.1:{port}"));
        let mut command = place.program(program(if kind == Kind::Minio { "minio" } else { "buildbox-casd" }));
        if kind == Kind::Minio {
            command.args(["server", data.as_str(), "--address", &address]);
            command
                .envs(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|name| (name, "off")));
            command.env("MINIO_ROOT_USER", KEY).env("MINIO_ROOT_PASSWORD", SECRET);
        } else {
            let mounts = ["/usr:/usr", "/usr/lib:/lib", "/usr/lib64:/lib64"];
            command
                .arg(format!("--bind={address}"))
                .arg(format!("--buildbox-run={}", program("buildbox-run")));
            command.args(mounts.map(|mount| format!("--runner-arg=--ro-bind-mount={mount}")));
            command.arg(format!("--runner-arg=--bind-mount={}:/gate", place.path("gate")));
            // A killed server would leave a FUSE mount behind.
            command.args(["--runner-arg=--staging-mode=copy-or-link", "--jobs=2", "--reserved=0"]);
            command.args(arguments).arg(data);
        }
        Process::start(command, place, port)
    }

    pub fn kill(&mut self) {
        self.process.0.kill().unwrap();
        self.process.0.wait().unwrap();
    }

    pub fn restart(&mut self) {
        self.kill();
        self.process = Self::launch(self.kind, &self.place, self.port, &[]);
    }

    /// Its URL, as it is reached through a port.
    pub fn url(&self, port: u16) -> String {
        match self.kind {
            Kind::Minio => "s3://team/cache".to_owned(),
            Kind::Buildbox => format!("grpc://127.0.0.1:{port}"),
        }
    }

    /// Every stored blob and catalog, by a name that [`Self::replace`] takes.
    pub fn blobs(&self) -> Vec<String> {
        let folder = if self.kind == Kind::Minio { "data/team" } else { "data/cas/objects" };
        let files = snapshot(&self.place.path(folder)).into_keys();
        match self.kind {
            Kind::Minio => files.filter_map(|path| Some(path.strip_suffix("/xl.meta")?.to_owned())).collect(),
            Kind::Buildbox => {
                let paths = files.map(|path| format!("{folder}/{path}"));
                paths.filter(|path| !self.read(path).is_empty()).collect()
            }
        }
    }

    pub fn read(&self, blob: &str) -> Vec<u8> {
        match self.kind {
            Kind::Minio => self.request(blob, &[]),
            Kind::Buildbox => fs::read(self.place.path(blob)).unwrap(),
        }
    }

    /// Changes a blob behind the server's back, or with no content evicts it.
    pub fn replace(&self, blob: &str, content: Option<&[u8]>) {
        match (self.kind, content) {
            (Kind::Minio, Some(content)) => self.put(blob, content),
            (Kind::Minio, None) => drop(self.request(blob, &["-X", "DELETE"])),
            (Kind::Buildbox, _) => {
                _ = fs::remove_file(self.place.path(blob));
                content.inspect(|content| self.place.write(blob, content));
            }
        }
    }

    /// Changes one byte of a blob.
    pub fn damage(&self, blob: &str) {
        let mut content = self.read(blob);
        content.last_mut().into_iter().for_each(|byte| *byte ^= 1);
        self.replace(blob, Some(&content));
    }

    fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        self.place.write("body", content);
        self.request(
            key,
            &["-X", "PUT", "--data-binary", "@body", "-H", "content-type: application/octet-stream"],
        );
    }

    fn request(&self, key: &str, arguments: &[&str]) -> Vec<u8> {
        let mut curl = self.place.program("curl");
        curl.args(["-sSf", "--user", &format!("{KEY}:{SECRET}")]);
        curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        let output =
            curl.arg(format!("http://127.0.0.1:{}/team/{key}", self.port)).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

type Connection = (TcpStream, Vec<u8>);

/// What to wait for, and what then says to go on.
type Hold = (&'static str, Receiver<()>);

/// Passes connections on to a server, and keeps what the client sent on each.
pub struct Tap {
    pub port: u16,
    sent: Arc<Mutex<Vec<Connection>>>,
    hold: Arc<Mutex<Option<Hold>>>,
}

impl Tap {
    pub fn new(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tap =
            Self { port: listener.local_addr().unwrap().port(), sent: Arc::default(), hold: Arc::default() };
        let (port, sent, hold) = (server.port, tap.sent.clone(), tap.hold.clone());
        std::thread::spawn(move || {
            for (index, client) in listener.incoming().flatten().enumerate() {
                let (server, sent) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), sent.clone());
                sent.lock().unwrap().push((client.try_clone().unwrap(), Vec::new()));
                let hold = hold.clone();
                relay(&client, &server, move |bytes| {
                    sent.lock().unwrap()[index].1.extend(bytes);
                    let held = hold
                        .lock()
                        .unwrap()
                        .take_if(|(text, _)| memchr::memmem::find(bytes, text.as_bytes()).is_some());
                    held.inspect(|(_, resume)| _ = resume.recv());
                });
                relay(&server, &client, |_| ());
            }
        });
        tap
    }

    /// Holds back the first bytes that have this text, until the answer is dropped.
    pub fn hold(&self, text: &'static str) -> Sender<()> {
        let (sender, receiver) = mpsc::channel();
        *self.hold.lock().unwrap() = Some((text, receiver));
        sender
    }

    pub fn has_held(&self) -> bool {
        self.hold.lock().unwrap().is_none()
    }

    pub fn connections(&self) -> usize {
        self.sent.lock().unwrap().len()
    }

    pub fn bytes(&self) -> usize {
        self.sent.lock().unwrap().iter().map(|(_, bytes)| bytes.len()).sum()
    }

    /// Request lines of HTTP/1.1, and frames of headers of HTTP/2.
    pub fn requests(&self) -> usize {
        let count = |bytes: &[u8]| match bytes.strip_prefix(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n") {
            Some(frames) => std::iter::successors(Some(frames), |frame| {
                frame.get(9 + u32::from_be_bytes([0, *frame.first()?, frame[1], frame[2]]) as usize..)
            })
            .filter(|frame| frame.get(3) == Some(&1))
            .count(),
            None => memchr::memmem::find_iter(bytes, " HTTP/1.1\r\n").count(),
        };
        self.sent.lock().unwrap().iter().map(|(_, bytes)| count(bytes)).sum()
    }

    /// Breaks every connection that is open.
    pub fn cut(&self) {
        self.sent.lock().unwrap().iter().for_each(|(client, _)| _ = client.shutdown(Shutdown::Both));
    }
}

fn relay(from: &TcpStream, to: &TcpStream, hear: impl Fn(&[u8]) + Send + 'static) {
    let (mut from, mut to, mut buffer) =
        (from.try_clone().unwrap(), to.try_clone().unwrap(), vec![0; 1 << 16]);
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            hear(&buffer[..length]);
            _ = to.write_all(&buffer[..length]);
        }
        _ = to.shutdown(Shutdown::Both);
    });
}
