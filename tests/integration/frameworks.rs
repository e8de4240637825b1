//! Tests in an overlay are run by their framework, or the result is `JE`.
