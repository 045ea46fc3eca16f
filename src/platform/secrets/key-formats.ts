/** Providers' keys that secretlint's preset does not know. Each has a prefix of its own, so none matches by chance. */
const FORMATS: Record<string, RegExp> = {
  stripe: /(?:[sr]k_(?:live|prod)_[A-Za-z0-9]{20,247}|whsec_[A-Za-z0-9]{32,64})/,
  google: /(?:AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{60,2000})/,
  aws: /(?:AKIA|ASIA)[A-Z2-7]{16}/,
  azure: /(?:AccountKey=[A-Za-z0-9+/]{86}==|[\w~.]{3}\dQ~[\w~.-]{31,34})/,
  anthropic: /sk-ant-(?:admin|oat|ort)\d\d-[\w-]{80,200}/,
  openrouter: /sk-or-v1-[a-f0-9]{64}/,
  xai: /xai-[A-Za-z0-9]{80}/,
  perplexity: /pplx-[A-Za-z0-9]{48}/,
  replicate: /r8_[A-Za-z0-9]{37}/,
  gitlab: /gl(?:rt|dt|ptt|oas|agent)-[\w-]{20,128}/,
  atlassian: /ATATT3[\w=-]{186}/,
  pypi: /pypi-AgEIcHlwaS5vcmc[\w-]{50,1000}/,
  rubygems: /rubygems_[a-f0-9]{48}/,
  digitalocean: /do[opr]_v1_[a-f0-9]{64}/,
  heroku: /HRKU-[\w-]{36,60}/,
  netlify: /nfp_[A-Za-z0-9]{36}/,
  fly: /(?:fo1_[\w-]{43}|fm2_[A-Za-z0-9+/]{100,2000})/,
  supabase: /(?:sbp_[a-f0-9]{40}|sb_secret_[\w-]{31})/,
  planetscale: /pscale_(?:tkn|pw|oauth)_[\w.-]{32,64}/,
  terraform: /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,70}/,
  pulumi: /pul-[a-f0-9]{40}/,
  doppler: /dp\.(?:pt|st|sa|ct)\.(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,44}/,
  tailscale: /tskey-[a-z]{3,7}-[A-Za-z0-9]{10,20}-[A-Za-z0-9]{20,64}/,
  sentry: /(?:sntryu_[a-f0-9]{64}|sntrys_eyJ[\w+/=]{80,400})/,
  newrelic: /NRAK-[A-Z0-9]{27}/,
  postman: /PMAK-[a-f0-9]{24}-[a-f0-9]{34}/,
  square: /sq0(?:atp|csp)-[\w-]{22,43}/,
  twilio: /SK[a-f0-9]{32}/,
  mailchimp: /[a-f0-9]{32}-us\d\d?/,
  brevo: /xkeysib-[a-f0-9]{64}-[A-Za-z0-9]{16}/,
  telegram: /\d{8,10}:AA[\w-]{33}/,
  discord: /discord(?:app)?\.com\/api\/webhooks\/\d{17,20}\/[\w-]{60,80}/,
  age: /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
};

const RULES = Object.keys(FORMATS);
const ANY_FORMAT = new RegExp(
  // Not in the middle of base64, where every short prefix turns up.
  `(?<![\\w+-])(?<![\\w+/]{40}/)(?:${Object.values(FORMATS)
    .map(({ source }) => `(${source})`)
    .join('|')})(?![\\w+-])`,
  'g',
);

export function findKeys(text: string): { index: number; rule: string; value: string }[] {
  return Array.from(text.matchAll(ANY_FORMAT), ({ index, ...groups }) => {
    const rule = RULES.find((_, position) => groups[position + 1] !== undefined) ?? '';
    return { index, rule, value: groups[0] };
  });
}
