// Fictional reports and searches, for a first look.

export const EXAMPLES = {
  ja: `【所見】
右肺上葉S1に長径14mmのすりガラス結節を認め、前回（11mm）より増大しています。肺腺癌を疑います。
左肺下葉に索状影があり、著変ありません。縦隔リンパ節腫大は認めません。胸水はありません。
肝S6に8mmの嚢胞を認めます。
【診断】
右肺上葉のすりガラス結節、増大。3か月後のCTでの再検をお勧めします。`,
  zh: `检查所见：两肺纹理增多。右肺上叶见一结节影，直径约9mm，边缘光滑。左下肺见条索影。心影增大。两侧肋膈角锐利，未见胸腔积液。
诊断意见：右肺上叶结节，建议胸部CT检查。左下肺纤维索条影。心影增大。`,
};

/** `finding` and `site` are concepts, which the form shows by name. */
export const SEARCHES = {
  grown: { finding: "nodule", site: "lung", min_size: "8", change: "increased" },
  missed: { follow_up: "missing" },
  omitted: { finding: "nodule", section: "findings-only" },
};
