//! HTTP on the loopback address, for one user: the guards, and the headers of every answer.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tiny_http::{Header, Method, Request, Response};

use crate::base::{Code, Error, Result, guarded};

/// The marks of one clip take far less.
const MOST_BODY_BYTES: usize = 64 << 10;
/// Path and query together.
const MOST_URL_BYTES: usize = 16 << 10;

/// A request that has passed the guards.
pub(super) struct Call {
    /// What follows the token in the path. It is only ever compared, and names no file.
    pub(super) route: String,
    pub(super) query: BTreeMap<String, String>,
    /// Only a POST has one.
    pub(super) body: Option<Vec<u8>>,
}

pub(super) enum Answer {
    /// Holds no text of the user's, so its scripts and styles are all posemill's own.
    Page(String),
    Json(String),
    NotFound,
}

/// Listens until it is dropped.
pub(super) struct Server {
    pub(super) url: String,
    http: Arc<tiny_http::Server>,
    listener: Option<JoinHandle<()>>,
}

impl Server {
    /// Port 0 is any free one.
    pub(super) fn start(
        port: u16,
        answer: impl Fn(&Call) -> Result<Answer> + Send + Sync + 'static,
    ) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            let message = format!("cannot listen on port {port}: {cause}; choose another");
            Error::new(Code::ViewListen, message)
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|e| failed(&e))?;
        let http = tiny_http::Server::from_listener(socket, None).map_err(|e| failed(&e))?;
        let (http, token) = (Arc::new(http), secret()?);
        let url = format!("http://{}/{token}/", http.server_addr());
        let (incoming, shared) = (Arc::clone(&http), Arc::new((token, answer)));
        let listener = thread::spawn(move || {
            for request in incoming.incoming_requests() {
                // On a thread of its own, so that a slow clip or client holds up no other.
                let shared = Arc::clone(&shared);
                _ = thread::Builder::new().spawn(move || respond(request, &shared.0, &shared.1));
            }
        });
        Ok(Self { url, http, listener: Some(listener) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
        _ = self.listener.take().map(JoinHandle::join);
    }
}

/// 128 bits from the operating system, in hexadecimal.
fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(Code::ViewListen, format!("cannot make a token: {cause}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn respond(mut request: Request, token: &str, answer: &impl Fn(&Call) -> Result<Answer>) {
    const TEXT: &str = "text/plain; charset=utf-8";
    const JSON: &str = "application/json";
    let mut allowed = String::new();
    let answered = admit(&mut request, token).map(|call| {
        guarded(|| match answer(&call)? {
            Answer::Page(page) => {
                let nonce = secret()?;
                allowed = format!(
                    "; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; \
                     img-src data:"
                );
                let vouch = |page: String, tag| page.replace(tag, &format!("{tag} nonce={nonce}"));
                let page = ["<script", "<style"].into_iter().fold(page, vouch);
                Ok((200, "text/html; charset=utf-8", page))
            }
            Answer::Json(json) => Ok((200, JSON, json)),
            Answer::NotFound => Ok((404, TEXT, "There is no such page.".to_owned())),
        })
    });
    let (status, kind, body) = match answered {
        Ok(Ok(answer)) => answer,
        Ok(Err(error)) => (422, JSON, serde_json::json!({ "error": error.sentence() }).to_string()),
        Err((status, reason)) => (status, TEXT, reason.to_owned()),
    };
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'{allowed}"
    );
    let mut response = Response::from_string(body).with_status_code(status);
    for (name, value) in [
        ("Content-Type", kind),
        ("Content-Security-Policy", &policy),
        ("Referrer-Policy", "no-referrer"),
        ("X-Content-Type-Options", "nosniff"),
        ("Cross-Origin-Resource-Policy", "same-origin"),
        ("Cache-Control", "no-store"),
    ] {
        response.add_header(Header::from_bytes(name, value).expect("it is plain ASCII"));
    }
    // The browser may have moved on.
    _ = request.respond(response);
}

/// The guards. A refusal is a status and its reason.
fn admit(request: &mut Request, token: &str) -> Result<Call, (u16, &'static str)> {
    let values = |name: &'static str| {
        let named = request.headers().iter().filter(|header| header.field.equiv(name));
        Vec::from_iter(named.map(|header| header.value.as_str()))
    };
    // A site whose name is made to point here still sends that name.
    let host = match values("Host")[..] {
        [host] if is_loopback(host) => host,
        _ => return Err((403, "Open this page by localhost or 127.0.0.1.")),
    };
    // A page on another port of this machine is another site too.
    if !values("Origin").iter().all(|origin| origin.strip_prefix("http://") == Some(host)) {
        return Err((403, "Other sites may not ask."));
    }
    if request.url().len() > MOST_URL_BYTES {
        return Err((414, "The address is too long."));
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let parts = path.strip_prefix('/').and_then(|path| path.split_once('/'));
    let Some((_, route)) = parts.filter(|(given, _)| is_same_secret(given, token)) else {
        return Err((
            403,
            "Open the whole address that posemill printed. Each start has a new one.",
        ));
    };
    let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let route = route.to_owned();
    let body = match (request.method(), request.body_length()) {
        (Method::Get, _) => None,
        (Method::Post, Some(length @ ..=MOST_BODY_BYTES)) => {
            let mut body = vec![0; length];
            request.as_reader().read_exact(&mut body).map_err(|_| (400, "The body is cut."))?;
            Some(body)
        }
        (Method::Post, _) => return Err((413, "The body is too long, or has no stated length.")),
        _ => return Err((405, "Only GET and POST are answered.")),
    };
    Ok(Call { route, query, body })
}

/// Any port will do, since an SSH tunnel may start at another.
fn is_loopback(authority: &str) -> bool {
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(authority, |(host, _)| host);
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    host.eq_ignore_ascii_case("localhost")
        || address.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Looks at every byte, so that the time taken does not tell how many were right.
fn is_same_secret(given: &str, token: &str) -> bool {
    let differences = given.bytes().zip(token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    given.len() == token.len() && differences == 0
}
