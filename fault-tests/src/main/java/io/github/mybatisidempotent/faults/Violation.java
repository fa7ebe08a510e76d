package io.github.mybatisidempotent.faults;

/** The ways in which a run can be wrong. */
enum Violation {
  UNANSWERED,
  LOST,
  DOUBLED,
  /** A row or a key that no request, or only a cancelled or refused one, asked for. */
  UNASKED,
  /** The answers to a request contradict each other or the tables. */
  WRONG_ANSWER,
  WRONG_AMOUNT,
  MONEY_NOT_CONSERVED,
  WRONG_BALANCE,
  WRONG_VERSION,
  WRONG_STOCK,
  KEY_WITHOUT_WRITE,
  WRITE_WITHOUT_KEY,
  CHANGED_CONNECTION,
  UNEXPECTED_FAILURE
}
