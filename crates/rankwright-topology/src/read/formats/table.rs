//! Our own table: on each line a host or a range of hosts, then its switches from the leaf up.

use foldhash::HashMap;
use rankwright_diagnostic::{Diagnostic, limits};

use super::Context;
use super::columns::Columns;
use crate::read::expression::Expression;
use crate::read::findings::quoted;
use crate::read::words::{self, DELIMITERS};
use crate::rules;

/// How far down a spreadsheet's heading may stand, below titles.
const HEADING_SEARCH_ROWS: usize = 8;

/// Far more than a row within the limit on nesting has, even with blanks to line its columns up.
const MAX_CELLS: usize = 4096;

struct Row<'a> {
    hosts: Vec<Expression<'a>>,
    aliases: Vec<&'a str>,
    switches: Vec<&'a str>,
}

pub(super) fn read(text: &str, context: &mut Context<'_>) {
    let is_tab_sheet = is_tab_sheet(text);
    let mut lines = context
        .findings
        .lines(text)
        .map(|line| (line, cells(line, is_tab_sheet)))
        .filter(|(_, cells)| !cells.is_empty())
        .peekable();
    if let Some(version) = lines.peek().and_then(|&(line, _)| version(line)) {
        if version != "1" {
            let message = format!(
                "this table has version {}, and only version 1 is known",
                quoted(version)
            );
            return context.findings.report(
                &rules::TOPOLOGY_VERSION,
                version,
                message,
                "use a newer rankwright",
            );
        }
        lines.next();
    }
    let mut titles = lines
        .clone()
        .take(HEADING_SEARCH_ROWS)
        .take_while(|(_, cells)| !is_data(cells));
    let heading = titles.position(|(_, cells)| {
        cells.len() > 1 && cells.iter().any(|cell| words::is_host_heading(cell))
    });
    let columns = match heading.and_then(|row| lines.nth(row)) {
        Some((_, heading)) => Columns::from_heading(&heading, context),
        None => Columns::plain(),
    };

    let mut rows = Vec::new();
    for (line, cells) in lines {
        rows.extend(read_row(line, &cells, &columns, context));
        if context.should_stop() {
            return;
        }
    }
    if runs_top_first(&rows) {
        rows.iter_mut().for_each(|row| row.switches.reverse());
        let message =
            "the last column is taken for the leaves, since only then is the table a tree";
        context
            .findings
            .push(Diagnostic::new(&rules::TOPOLOGY_TOP_FIRST, message));
    }
    attach(&rows, context);
}

/// Whether tabs alone part the cells, which may then hold blanks: in the heading, or in every row.
fn is_tab_sheet(text: &str) -> bool {
    let mut rows = words::lines(text)
        .filter(|line| version(line).is_none())
        .take(HEADING_SEARCH_ROWS);
    let is_heading = |line: &str| {
        line.contains('\t')
            && line
                .split('\t')
                .map(words::unquote)
                .any(words::is_host_heading)
    };
    rows.clone().any(is_heading)
        || rows.all(|line| {
            line.split_once('\t')
                .is_some_and(|(host, _)| !host.trim_end().contains(' '))
        })
}

/// The value of a line such as `version = 1`.
fn version(line: &str) -> Option<&str> {
    let is_filler = |c: char| c.is_whitespace() || "=:\"".contains(c) || DELIMITERS.contains(&c);
    let (key, value) = words::unquote(line).split_once(is_filler)?;
    let value = value.trim_matches(is_filler);
    (key.eq_ignore_ascii_case("version") && value.starts_with(|c: char| c.is_ascii_digit()))
        .then_some(value)
}

/// Hosts are numbered; the first words of titles and headings are not.
fn is_data(cells: &[&str]) -> bool {
    cells.len() > 1 && !cells[0].contains(' ') && cells[0].contains(|c: char| c.is_ascii_digit())
}

/// Splits a line at commas or semicolons if it has any, else at blanks. Outer empty cells go.
fn cells(line: &str, is_tab_sheet: bool) -> Vec<&str> {
    let mut cells = split(line, |c| DELIMITERS.contains(&c));
    if cells.len() == 1 || starts_with_host_list(line) {
        cells = split(line, |c| c == '\t' || (c.is_whitespace() && !is_tab_sheet));
        cells.retain(|cell| !cell.is_empty());
    }
    cells.truncate(
        cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1),
    );
    // A table that does not start in a sheet's first column.
    cells.drain(..cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0));
    cells
}

fn split(line: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let cells = words::split(line, |c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    });
    cells.map(words::unquote).take(MAX_CELLS).collect()
}

/// Tells `gpu1,gpu2 leaf1` from `gpu1,Leaf 1`: the hosts of a list start alike.
fn starts_with_host_list(line: &str) -> bool {
    let stem = |word: &'_ str| {
        word.find(|c: char| c.is_ascii_digit() || c == '[')
            .unwrap_or(word.len())
    };
    line.split_once(char::is_whitespace)
        .is_some_and(|(list, switches)| {
            let prefix = &list[..stem(list)];
            !switches.contains(DELIMITERS)
                && words::split(list, |c| c == ',')
                    .all(|host| !host.is_empty() && &host[..stem(host)] == prefix)
        })
}

fn read_row<'a>(
    line: &str,
    cells: &[&'a str],
    columns: &Columns,
    context: &mut Context<'_>,
) -> Option<Row<'a>> {
    let (mut names, switches) = (columns.names(cells), columns.switches(cells));
    if switches.len() > limits::MAX_NESTING {
        context.findings.push_at(line, limits::too_deep());
        return None;
    }
    let problem = if switches.iter().any(|switch| switch.contains('=')) {
        "has a setting where a switch belongs"
    } else if names.is_empty() || switches.is_empty() {
        "is not a host followed by its switches"
    } else if switches.contains(&"") {
        "has an empty cell among its switches"
    } else {
        let hosts = context
            .collected
            .hosts
            .list(names.remove(0), &mut context.findings);
        names.shrink_to_fit();
        return Some(Row {
            hosts,
            aliases: names,
            switches,
        });
    };
    let help = "write the host, then its switches from the leaf up: `gpu01 leaf1 spine1`";
    context.syntax(line, format!("{} {problem}", quoted(line)), help);
    None
}

/// Whether the first column of switches branches out into the next, and no column into the one before.
fn runs_top_first(rows: &[Row<'_>]) -> bool {
    let branches = |from: usize, to: usize| {
        let mut next = HashMap::default();
        let mut steps = rows
            .iter()
            .flat_map(|row| row.switches.windows(2).enumerate());
        steps
            .any(|(column, pair)| *next.entry((column, pair[from])).or_insert(pair[to]) != pair[to])
    };
    rows.windows(2)
        .all(|pair| pair[0].switches.len() == pair[1].switches.len())
        && branches(0, 1)
        && !branches(1, 0)
}

/// A row that stops short goes on as another row does from the same switch.
fn attach(rows: &[Row<'_>], context: &mut Context<'_>) {
    let mut parents = HashMap::default();
    for (level, pair) in rows
        .iter()
        .flat_map(|row| row.switches.windows(2).enumerate())
    {
        parents.entry((level, pair[0])).or_insert(pair[1]);
    }
    for row in rows {
        let mut path = row.switches.clone();
        while let Some(parent) = parents.get(&(path.len() - 1, path[path.len() - 1])) {
            path.push(parent);
        }
        // A no-break space must not make a second switch of `Leaf 1`.
        let path: Vec<String> = path
            .iter()
            .map(|name| name.replace(char::is_whitespace, " "))
            .collect();
        let mut hosts = Vec::new();
        row.hosts.iter().for_each(|expression| {
            expression.for_each_host(&mut context.findings, |host| hosts.push(host));
        });
        if let [host] = hosts.as_slice() {
            context.add_aliases(host, &row.aliases);
        }
        hosts
            .into_iter()
            .for_each(|host| context.collected.builder.attach_path(host, &path));
    }
}
