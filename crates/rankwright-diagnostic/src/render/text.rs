use std::ops::Range;
use std::sync::PoisonError;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};

use super::{Renderer, escape_controls, is_unprintable};
use crate::secrets::mask_message;
use crate::{Diagnostic, FileId, Position, Severity, Span, mask_secrets};

/// The columns that a finding may take.
const WIDTH: usize = 100;
/// Bytes of a line taken on each side of a place. The snippet trims them further, to the width.
const MAX_CONTEXT: usize = 4 * WIDTH;
/// Bytes of a span that are underlined. The snippet does not trim a wide span of wide characters.
const MAX_MARKED: usize = 48;

impl Renderer<'_> {
    /// One finding for a terminal, with the source lines that it points at.
    ///
    /// Long lines are cut round the place, so that the result fits in 100 columns.
    pub fn text(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let heading_width = diagnostic.to_string().len() - diagnostic.message().len();
        let title = level
            .primary_title(wrap(diagnostic.message(), heading_width))
            .id(diagnostic.code());
        let mut group = Group::with_title(title);

        let file = diagnostic.file();
        group = self.with_place(
            group,
            file,
            diagnostic.span(),
            self.position(diagnostic),
            None,
        );
        for label in diagnostic.related() {
            let file = label.file().unwrap_or(file);
            if let Some(position) = self.span_position(file, label.span()) {
                group = self.with_place(
                    group,
                    file,
                    Some(label.span()),
                    position,
                    Some(label.message()),
                );
            }
        }
        let fix = diagnostic.fix().map(|fix| fix.title());
        let help = diagnostic.help().filter(|&help| Some(help) != fix);
        let advice = [("help", help), ("fix", fix)];
        for (name, text) in advice {
            if let Some(text) = text {
                group = group.element(
                    Level::HELP
                        .with_name(name)
                        .message(wrap(text, "1000000 = help: ".len())),
                );
            }
        }

        let renderer = if self.colour {
            annotate_snippets::Renderer::styled()
        } else {
            annotate_snippets::Renderer::plain()
        };
        renderer.term_width(WIDTH).render(&[group])
    }

    /// Adds `file:line:column`, and below it the excerpt if there is a span.
    fn with_place<'g>(
        &self,
        group: Group<'g>,
        file: FileId,
        span: Option<Span>,
        position: Position,
        label: Option<&str>,
    ) -> Group<'g> {
        let Some(source) = self.sources.get(file) else {
            return group;
        };
        let line = position.line() as usize;
        let path = escape_controls(source.name()).into_owned();
        let Some(span) = span else {
            let origin = Origin::path(path);
            return group.element(if position == Position::new(1, 1) {
                origin
            } else {
                origin.line(line).char_column(position.column() as usize)
            });
        };

        let (index, bytes) = source.line_at(span.start());
        let mut masked_lines = self
            .masked_lines
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let masked = masked_lines
            .entry((file, index))
            .or_insert_with(|| mask_secrets(&source.text()[bytes.clone()]));
        let in_line = |offset: usize| offset.saturating_sub(bytes.start);
        let (excerpt, marked) = excerpt(
            masked,
            Span::new(in_line(span.start()), in_line(span.end())),
            position,
        );
        let kind = if label.is_some() {
            AnnotationKind::Context
        } else {
            AnnotationKind::Primary
        };
        let label = label.map(|label| wrap(label, 0));
        // A label is not trimmed, and may start halfway across.
        let fits_beside = label
            .as_ref()
            .is_none_or(|label| marked.len() + label.len() < WIDTH / 2);
        let (beside, below) = if fits_beside {
            (label, None)
        } else {
            (None, label)
        };
        group
            .element(
                Snippet::source(excerpt)
                    .path(path)
                    .line_start(line)
                    .annotation(kind.span(marked).label(beside)),
            )
            .elements(below.map(|label| Level::NOTE.message(label)))
    }
}

/// The printable part of a line round `span`, and where the span lies in it.
fn excerpt(line: &str, span: Span, position: Position) -> (String, Range<usize>) {
    let start = line.floor_char_boundary(span.start());
    let ahead = &line[start..line.floor_char_boundary(start + MAX_CONTEXT)];
    let last = start + ahead.trim_end_matches(['\r', '\n']).len();
    let first = line.ceil_char_boundary(start.saturating_sub(MAX_CONTEXT));
    let end = line.floor_char_boundary(span.end().min(start + MAX_MARKED).clamp(start, last));

    let printable = |part: &str| part.replace('\t', " ").replace(is_unprintable, "\u{fffd}");
    // Blanks stand for what was cut, so that the snippet's header counts the true column.
    let shown_lead = printable(&line[first..start]);
    let cut = (position.column() as usize - 1).saturating_sub(shown_lead.chars().count());
    let lead = " ".repeat(cut) + &shown_lead;
    let marked = printable(&line[start..end]);
    let tail = printable(&line[end..last]);
    let range = lead.len()..lead.len() + marked.len();
    (lead + &marked + &tail, range)
}

/// Makes a message safe to print, in lines that leave room for `indent` columns.
fn wrap(message: &str, indent: usize) -> String {
    let width = WIDTH.saturating_sub(indent).max(WIDTH / 2);
    let options =
        textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&escape_controls(&mask_message(message)), options)
}
