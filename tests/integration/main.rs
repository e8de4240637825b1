//! Tests of the library and the binary as users meet them. One test program keeps linking quick.

mod baselines;
mod building;
mod checkers;
mod command_line;
mod discovery;
mod formats;
mod generating;
mod gentlebots;
mod grading;
mod html;
mod interactive;
mod isolation;
mod limits;
mod manual;
mod oracles;
mod outside_checkers;
mod packages;
mod reports;
mod running;
mod rush_hour;
mod shards;
mod support;
mod validating;
