package io.github.mybatisidempotent.faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * One fault of a run.
 *
 * @param atGroup whether it waits for a transaction that several grouped calls share
 */
record Strike(Fault fault, boolean atGroup) {
  /** A hundred faults. Most are cuts, which take little time. */
  static List<Strike> hundred() {
    List<Strike> strikes = new ArrayList<>();
    for (Fault fault : Fault.values()) {
      boolean cut = Fault.CUTS.contains(fault);
      int atGroups = cut ? 6 : fault == Fault.KILL_CLIENT || fault == Fault.KILL_SERVER ? 2 : 0;
      strikes.addAll(Collections.nCopies((cut ? 21 : 4) - atGroups, new Strike(fault, false)));
      strikes.addAll(Collections.nCopies(atGroups, new Strike(fault, true)));
    }
    return strikes;
  }

  @Override
  public String toString() {
    return fault + (atGroup ? " at a group" : "");
  }
}
