"""What `eqc fit` needs of the compiler: the form of an objective, and the derivatives that go with that form."""
