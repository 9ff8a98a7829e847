// Marks what the shared library exports. All else is hidden.
#pragma once

/* Marks what a shared library exports. Everything else is hidden. */
#define DABNN_API __attribute__((visibility("default")))
