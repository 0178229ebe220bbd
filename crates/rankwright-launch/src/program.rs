use crate::JobError;

/// What every rank runs: a Python script or any other command, with its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    name: String,
    arguments: Vec<String>,
}

impl Program {
    /// A program from the words of its command line. A name that ends in `.py` is run by Python.
    ///
    /// # Errors
    ///
    /// If there are no words, the first would be taken for an option, or one holds a NUL.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, JobError> {
        let mut arguments: Vec<String> = words.into_iter().map(Into::into).collect();
        if let Some(word) = arguments.iter().find(|word| word.contains('\0')) {
            return Err(JobError::NulInArgument(word.clone()));
        }
        let name = if arguments.is_empty() {
            String::new()
        } else {
            arguments.remove(0)
        };
        if name.is_empty() || name.starts_with('-') {
            return Err(JobError::NotAProgram(name));
        }
        Ok(Self { name, arguments })
    }

    /// The script or command.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its arguments.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    pub(crate) fn is_python_script(&self) -> bool {
        self.name.ends_with(".py")
    }

    /// The name and the arguments, for a launcher that knows how to run a Python script.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        [&self.name]
            .into_iter()
            .chain(&self.arguments)
            .map(String::as_str)
    }

    /// The words for a launcher that runs only executables.
    pub(crate) fn executable_words(&self) -> impl Iterator<Item = &str> {
        self.is_python_script()
            .then_some("python3")
            .into_iter()
            .chain(self.words())
    }
}
