//! Passwords that follow a short flag, which means that only to some programs.

use crate::escapes::COVERED;
use crate::word::{Word, is_word_byte, leading};
use crate::{Found, line, literal, look};

/// How a program takes a password.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Takes {
    /// Joined to the flag, or as the next argument.
    Value,
    /// Only joined to the flag. Alone, the flag asks for the password.
    Joined,
    /// Like `Value`, after a user's name and this character.
    AfterUser(char),
    /// As the last argument, if the flag is given.
    Last,
}

type Flags = &'static [(&'static str, Takes)];

fn flags_of(program: &str) -> Option<Flags> {
    const PAIR: Takes = Takes::AfterUser(':');
    Some(match program.strip_suffix(".exe").unwrap_or(program) {
        "curl" => &[
            ("-u", PAIR),
            ("-su", PAIR),
            ("-ku", PAIR),
            ("-sSu", PAIR),
            ("-U", PAIR),
            ("--user", PAIR),
            ("--proxy-user", PAIR),
            ("-b", Takes::AfterUser('=')),
        ],
        "http" | "xh" | "httpie" => &[("-a", PAIR), ("--auth", PAIR)],
        "lftp" => &[("-u", Takes::AfterUser(','))],
        "smbclient" | "rpcclient" => &[("-U", Takes::AfterUser('%'))],
        "mysql" | "mysqldump" | "mysqladmin" | "mysqlimport" | "mysqlcheck" | "mysqlsh"
        | "mariadb" | "mariadb-dump" | "mariadb-admin" | "7z" | "7za" | "rar" | "unrar" => {
            &[("-p", Takes::Joined)]
        }
        // `login` is the subcommand of docker, podman, helm, az, oc and others.
        "login" | "sshpass" | "mongo" | "mongosh" | "mongodump" | "mongorestore"
        | "mongoexport" | "mongoimport" | "cqlsh" | "cypher-shell" | "twine" => {
            &[("-p", Takes::Value)]
        }
        "sqlcmd" | "bcp" | "zip" | "unzip" | "mosquitto_pub" | "mosquitto_sub" | "ipmitool" => {
            &[("-P", Takes::Value)]
        }
        "redis-cli" | "valkey-cli" => &[("-a", Takes::Value)],
        "ldapsearch"
        | "ldapadd"
        | "ldapmodify"
        | "ldapdelete"
        | "ldapwhoami"
        | "add-generic-password"
        | "add-internet-password" => &[("-w", Takes::Value)],
        "ssh-keygen" => &[("-N", Takes::Value), ("-P", Takes::Value)],
        "plink" | "pscp" => &[("-pw", Takes::Value)],
        "openssl" => &[("-k", Takes::Value)],
        // As in `gh secret set`.
        "secret" => &[("--body", Takes::Value), ("-b", Takes::Value)],
        "htpasswd" => {
            &[("-b", Takes::Last), ("-cb", Takes::Last), ("-nb", Takes::Last), ("-Bb", Takes::Last)]
        }
        _ => return None,
    })
}

/// The command that the words so far are in.
#[derive(Debug, Default)]
pub struct Command {
    /// Empty outside a command that takes a password.
    flags: Flags,
}

impl Command {
    /// Takes each word of a text in turn.
    pub fn search<'t>(&mut self, word: Word<'t>, found: &mut Found<'t>) {
        if !self.flags.is_empty() && self.ends_at(word.gap) {
            self.flags = &[];
        }
        if word.text.starts_with('-') {
            return self.search_flag(word, found);
        }
        if !word.after.starts_with([' ', '"', '\'']) {
            return;
        }
        if word.text == "echo" || word.text == "printf" {
            piped_password(word, found);
        }
        // A program's name may also be an argument, as in `mysql -u login`.
        if let Some(flags) = flags_of(word.text)
            && (self.flags.is_empty() || word.gap.contains(['|', ';', '&']))
        {
            self.flags = flags;
        }
    }

    fn ends_at(&self, gap: &str) -> bool {
        let is_continued = ["\\\n", "\\\r\n", "`\n", ",\n"].iter().any(|end| gap.contains(end));
        // A header in quotes may hold a `;`, and no other command's flag passes for `-u user:`.
        let is_chained = (gap.contains("&&") || gap.contains("| ") || gap.contains("; "))
            && !matches!(self.flags[0].1, Takes::AfterUser(_));
        is_chained || (gap.contains(line::LINE_ENDS) && !is_continued)
    }

    fn search_flag<'t>(&mut self, word: Word<'t>, found: &mut Found<'t>) {
        for &(flag, takes) in self.flags {
            let is_short = !flag.starts_with("--");
            if word.text != flag && !(is_short && word.text.starts_with(flag)) {
                continue;
            }
            let after = &found.text[word.before.len() + flag.len()..];
            let password = password(after, takes, line::open_quote(word.before));
            if let Some(password) = password.filter(|password| !look::is_reference(password)) {
                found.add(password);
            }
            // What follows `sshpass -p` is another command, whose `-p` is a port.
            if self.flags.len() == 1 {
                self.flags = &[];
            }
            return;
        }
    }
}

/// The password in what follows a flag.
fn password(after: &str, takes: Takes, open_quote: Option<char>) -> Option<&str> {
    let is_alone = after.starts_with([' ', '\t', '\n', '='])
        || open_quote.is_some_and(|quote| after.starts_with(quote));
    let argument = match takes {
        Takes::Last => return last_argument(after, open_quote),
        Takes::Joined if is_alone => return None,
        _ if is_alone => literal::next_argument(after, open_quote)?,
        _ => literal::argument(after, open_quote),
    };
    let Takes::AfterUser(separator) = takes else { return Some(argument) };
    if argument.starts_with(COVERED) {
        return Some(argument);
    }
    let (user, password) = argument.split_once(separator)?;
    // Some services take a key as the user, and no password.
    if password.is_empty() || look::is_random(user) {
        return Some(argument);
    }
    Some(password)
}

fn last_argument(after: &str, open_quote: Option<char>) -> Option<&str> {
    let command = line::ahead(after).split(['|', '>', ';']).next()?.split(" &&").next()?;
    let (_, last) = command.trim_end().rsplit_once(' ')?;
    Some(literal::argument(last, open_quote))
}

/// `echo PASSWORD | sudo -S`, and the like.
fn piped_password<'t>(echo: Word<'t>, found: &mut Found<'t>) {
    let Some((printed, reader)) = line::ahead(echo.after).split_once('|') else { return };
    let reader = reader.split(['|', ';', '&']).next().unwrap_or_default();
    let readers = [
        "--password-stdin",
        "--with-token",
        "sudo -S",
        "chpasswd",
        "passwd --stdin",
        "secret set",
        "secret put",
    ];
    if !readers.iter().any(|known| reader.contains(known)) {
        return;
    }
    let mut printed = printed.trim();
    if printed.starts_with('-') {
        printed = printed[leading(printed, is_word_byte).len()..].trim_start();
    }
    let printed = printed.strip_prefix("'%s' ").unwrap_or(printed);
    let password = literal::argument(printed, None);
    if !look::is_reference(password) {
        found.add(password);
    }
}
