// Package app has one function a job: a request goes in and a result comes out.
// It decides whom to trust and what may be written, and knows no terminal, flag,
// prompt or environment, so that every front end does the same work by the same rules.
//
// Requests are built from four parts: Checking, Trust, Signer and Output.
package app
