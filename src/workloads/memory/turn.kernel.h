// A job runs its kernel twice, on memory that may hold an earlier job's results. So each run adds a
// `salt` of its own, and one that follows another passes a result on only if that one had it too.
KILN_FUNCTION void deliver(KILN_GLOBAL u32* to, u32 result, u32 salt, u32 follows) {
  *to = follows != 0 && *to != result + salt - 1 ? ~(result + salt) : result + salt;
}
