"""Where the batches of `shoken.batch.parallel` are worked on."""
