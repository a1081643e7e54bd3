// Word i of a block holds a base's word i, exclusive-or a salt that is the block's own. Passes go
// round four patterns: each word's address, its inverse, random words, and their inverse.

KILN_FUNCTION u32 pattern_base(u64 pass) { return (u32)(pass / 2 % 2) * block_words(); }

KILN_FUNCTION u64 pattern_salt(u64 key, u64 pass, u64 block) {
  const u64 salt = pass / 2 % 2 == 0 ? block * block_words() * 8 : derive(key + pass / 4, block);
  return pass % 2 == 0 ? salt : ~salt;
}
